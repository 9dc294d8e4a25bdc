/* A machine wears as it runs. On each of 12 days, run it (0) or repair it (1). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long rng;
static int day, wear;

static int draw(int n) { rng = rng * 6364136223846793005ULL + 1; return (rng >> 33) % n; }
static int script(void) { return wear >= 8; }
static void turn(int reward) {
    printf("{\"actions\": %s, \"reward\": %d, \"observation\": %d, \"default\": %d}\n",
           day < 12 ? "[0, 1]" : "[]", reward, wear, script());
    fflush(stdout);
}
static void reset(unsigned long long seed) { rng = seed; day = wear = 0; turn(0); }
static void step(int repair) {
    int worn = draw(4);
    day++;
    wear = repair ? 0 : wear + worn;
    turn(repair ? 0 : 10 - wear);
}
static char line[4096];
static char *after(const char *key) { char *at = strstr(line, key); return at ? at + strlen(key) : 0; }

int main(void) {
    for (char *at; fgets(line, sizeof line, stdin);)
        if ((at = after("\"actions\": ["))) {  /* a batch job */
            int reseed_at = after("null") ? -1 : atoi(after("\"reseed_at\":"));
            for (reset(strtoull(after("\"seed\":"), 0, 10)); day < 12; at += *at == ',') {
                if (day == reseed_at) rng = atoi(after("\"reseed\":"));
                step(*at == ']' ? script() : strtol(at, &at, 10));
            }
        } else if ((at = after("\"reset\":"))) reset(strtoull(at, 0, 10));
        else if ((at = after("\"step\":"))) step(atoi(at));
        else if ((at = after("\"reseed\":"))) rng = atoi(at);
}
