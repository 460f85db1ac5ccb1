/* Times MoorDyn's stepping on a line of the OC3-Hywind mooring, whose fairlead surges.
 *
 *     moordyn SEGMENTS SCHEME END_TIME STEP CAP_SECONDS SAMPLE_INTERVAL FOLDER
 *
 * It answers as cvode.c does, with the force on the fairlead at the end of each interval in place
 * of a state. The step must divide the interval. FOLDER takes MoorDyn's files. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The wheel has the library but no headers. */
void *MoorDyn_Create(const char *input);
int MoorDyn_SetVerbosity(void *system, int level);
int MoorDyn_Init(void *system, const double *position, const double *velocity);
int MoorDyn_Init_NoIC(void *system, const double *position, const double *velocity);
int MoorDyn_SaveState(void *system, const char *path);
int MoorDyn_LoadState(void *system, const char *path);
int MoorDyn_SetTimeScheme(void *system, const char *name);
int MoorDyn_SetDt(void *system, double step);
int MoorDyn_Step(void *system, const double *position, const double *velocity, double *force,
                 double *time, double *step);

enum { ERRORS_ONLY = 3 };
static const double AMPLITUDE = 4.0, ANGULAR_FREQUENCY = 0.2 * M_PI;
static const double FAIRLEAD[3] = {-5.2, 0.0, -70.0};

static const char INPUT[] =
    "--- MoorDyn Input File ---\nOC3-Hywind\n"
    "--- LINE TYPES ---\nName Diam Mass EA BA EI Cd Ca CdAx CaAx\n() () () () () () () () () ()\n"
    "chain 0.09 77.7066 384.243e6 6235836.9 0 1.6 0 0.1 0\n"
    "--- POINTS ---\nID Type X Y Z Mass Volume CdA Ca\n() () () () () () () () ()\n"
    "1 Fixed -853.87 0 -320 0 0 0 0\n2 Coupled -5.2 0 -70 0 0 0 0\n"
    "--- LINES ---\nID Type A B Length Segments Outputs\n() () () () () () ()\n"
    "1 chain 1 2 902.2 %d -\n"
    "--- OPTIONS ---\n2e-4 dtM\n320 WtrDpth\n9.81 g\n1025 WtrDnsty\n3e6 kBot\n3e5 cBot\n"
    "1e-7 threshIC\n600 TmaxIC\n1 disableOutput\n1 disableOutTime\n--- END ---\n";

static void fail(const char *reason) {
    printf("\nfailed %s\n", reason);
    exit(0);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Finding the rest takes seconds, so the first run keeps it for the others. */
static void *line_at_rest(int segments) {
    FILE *input = fopen("moordyn.txt", "w");
    if (!input || fprintf(input, INPUT, segments) < 0 || fclose(input)) {
        fail("the input cannot be written");
    }
    void *system = MoorDyn_Create("./moordyn.txt");
    if (!system) fail("the input was refused");
    MoorDyn_SetVerbosity(system, ERRORS_ONLY);
    char rest[64];
    snprintf(rest, sizeof rest, "moordyn-rest-%d", segments);
    const double still[3] = {0.0};
    int has_failed = access(rest, R_OK)
        ? MoorDyn_Init(system, FAIRLEAD, still) || MoorDyn_SaveState(system, rest)
        : MoorDyn_Init_NoIC(system, FAIRLEAD, still) || MoorDyn_LoadState(system, rest);
    if (has_failed) fail("the line found no rest");
    return system;
}

/* MoorDyn moves a point at one velocity through a step, so it gets that of the middle. */
static void advance(void *system, double time, double step, double *force) {
    double surge = AMPLITUDE * (1.0 - cos(ANGULAR_FREQUENCY * time));
    double speed = AMPLITUDE * ANGULAR_FREQUENCY * sin(ANGULAR_FREQUENCY * (time + 0.5 * step));
    double position[3] = {FAIRLEAD[0] + surge, FAIRLEAD[1], FAIRLEAD[2]}, velocity[3] = {speed};
    if (MoorDyn_Step(system, position, velocity, force, &time, &step)) fail("the step is unstable");
}

int main(int count, char **arguments) {
    if (count != 8) fail("seven arguments are needed");
    double end_time = atof(arguments[3]), step = atof(arguments[4]), cap = atof(arguments[5]);
    double interval = atof(arguments[6]);
    long samples = lround(end_time / interval), steps_each = lround(interval / step), steps = 0;
    if (chdir(arguments[7])) fail("there is no such folder");
    void *system = line_at_rest(atoi(arguments[1]));
    if (MoorDyn_SetTimeScheme(system, arguments[2])) fail("there is no such scheme");
    MoorDyn_SetDt(system, step);
    double forces[samples][3], began = now();

    /* A step gives the force of its last evaluation, which is at its start under Euler and at its
     * middle under RK2. One extra step moves those times onto the samples', or the lag would count
     * as an error. */
    double lead = strcmp(arguments[2], "euler") ? 0.5 * step : step;
    advance(system, 0.0, lead, forces[0]);
    for (long sample = 0; sample < samples; sample++) {
        for (long k = 0; k < steps_each; k++) {
            advance(system, lead + steps++ * step, step, forces[sample]);
        }
        if (now() - began > cap) return puts("\nover-cap") < 0;
    }
    double seconds = now() - began;

    printf("\nreached %ld\n%.9e\n", steps, seconds);
    for (long sample = 0; sample < samples; sample++) {
        /* MoorDyn's z is up, and ours is down. */
        printf("%.17e %.17e %.17e ", forces[sample][0], -forces[sample][1], -forces[sample][2]);
    }
    printf("\n");
    return 0;
}
