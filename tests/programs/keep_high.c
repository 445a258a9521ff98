/* Hold the high dice and take the most points, with no more of JSON than that needs. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *after(char *text, const char *key) { return strstr(text, key) + strlen(key); }

static void hold(char *dice) {
    const char *comma = "";
    putchar('[');
    for (; *dice != ']'; dice++)
        if (*dice == '5' || *dice == '6') printf("%s%c", comma, *dice), comma = ",";
    putchar(']');
}

static void box(char *options) {
    char *best = NULL;
    for (long most = -1; *options != '}';) {
        char *name = strchr(options, '"');
        long points = strtol(after(name, ":"), &options, 10);
        if (points > most) most = points, best = name;
    }
    printf("%.*s", (int)strcspn(best, ":"), best);
}

int main(void) {
    char *line = NULL;
    size_t size = 0;
    if (getline(&line, &size, stdin) < 0) return 1;
    while (getline(&line, &size, stdin) > 0) {
        char opening = '[';
        for (char *at = line; (at = strstr(at, "\"ask\":\"")); opening = ',') {
            putchar(opening);
            at += strlen("\"ask\":\"");
            if (*at == 'h') hold(after(at, "\"dice\":["));
            else box(after(at, "\"options\":{"));
        }
        puts("]");
        fflush(stdout);
    }
    return 0;
}
