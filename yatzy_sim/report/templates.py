"""Writing a page from one of the templates beside this file."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from yatzy_sim.support.files import atomic_file, writing_to

_TEMPLATES = Environment(
    loader=PackageLoader("yatzy_sim.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def write_page(path: Path, template: str, **content: object) -> Path:
    page = _TEMPLATES.get_template(f"{template}.html.jinja").render(content)
    with writing_to(path):
        path.parent.mkdir(exist_ok=True)
        with atomic_file(path) as file:
            file.write(page.encode(errors="replace"))
    return path
