/* Times CVODE on one workload.
 *
 *     cvode WORKLOAD METHOD END_TIME RTOL ATOL CAP_SECONDS REPEAT_FOR_SECONDS < START
 *
 * It prints `over-cap`, `failed REASON`, or `reached STEPS`, then a line with the seconds of each
 * repetition and a line with the end state. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunlinsol/sunlinsol_klu.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

#include "equations.h"

enum { KLU_AMD_ORDERING = 0, MOST_REPETITIONS = 10000 };

typedef struct {
    const Equations *equations;
    int *slots;
    /* The sparse pattern, which CVODE clears along with the values. */
    sunindextype *column_starts, *rows;
} System;

static void fail(const char *reason) {
    printf("failed %s\n", reason);
    exit(0);
}

static void check(int flag) {
    if (flag < 0) fail(CVodeGetReturnFlagName(flag));
}

static void give_up(int signal_number) { _exit(write(STDOUT_FILENO, "over-cap\n", 9) < 0); }

static void set_alarm(double seconds) {
    struct itimerval timer = {.it_value = {(time_t)seconds, (long)(fmod(seconds, 1.0) * 1e6)}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int rate(double t, N_Vector y, N_Vector dy, void *data) {
    ((System *)data)->equations->rate(t, NV_DATA_S(y), NV_DATA_S(dy));
    return 0;
}

/* CVODE has zeroed the matrix. */
static int jacobian(double t, N_Vector y, N_Vector dy, SUNMatrix matrix, void *data,
                    N_Vector scratch1, N_Vector scratch2, N_Vector scratch3) {
    System *system = data;
    Terms terms = {.slots = system->slots};
    if (system->rows) {
        size_t size = system->equations->size, width = sizeof(sunindextype);
        memcpy(SM_INDEXPTRS_S(matrix), system->column_starts, (size + 1) * width);
        memcpy(SM_INDEXVALS_S(matrix), system->rows, system->column_starts[size] * width);
        terms.values = SM_DATA_S(matrix);
    } else {
        terms.values = SUNMatGetID(matrix) == SUNMATRIX_BAND ? SM_DATA_B(matrix) : SM_DATA_D(matrix);
    }
    system->equations->jacobian(NV_DATA_S(y), &terms);
    return 0;
}

static int compare_keys(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* The pattern holds the whole diagonal, or CVODE would have to insert it at every factorisation. */
static SUNMatrix sparse_matrix(System *system, Terms places, SUNContext context) {
    int size = system->equations->size, all = places.count + size, distinct = 0;
    int *keys = malloc(all * sizeof(int));
    for (int k = 0; k < places.count; k++) {
        keys[k] = system->slots[k] = places.columns[k] * size + places.rows[k];
    }
    for (int k = 0; k < size; k++) keys[places.count + k] = k * size + k;
    qsort(keys, all, sizeof(int), compare_keys);
    system->column_starts = calloc(size + 1, sizeof(sunindextype));
    system->rows = malloc(all * sizeof(sunindextype));
    for (int k = 0; k < all; k++) {
        if (distinct > 0 && keys[k] == keys[distinct - 1]) continue;
        system->rows[distinct] = keys[k] % size;
        keys[distinct++] = keys[k];
        system->column_starts[keys[k] / size + 1] = distinct;
    }
    for (int k = 0; k < places.count; k++) {
        int *found = bsearch(&system->slots[k], keys, distinct, sizeof(int), compare_keys);
        system->slots[k] = found - keys;
    }
    free(keys);
    return SUNSparseMatrix(size, size, distinct, CSC_MAT, context);
}

static SUNMatrix band_matrix(System *system, Terms places, SUNContext context) {
    int above = 0, below = 0;
    for (int k = 0; k < places.count; k++) {
        int offset = places.columns[k] - places.rows[k];
        if (offset > above) above = offset;
        if (-offset > below) below = -offset;
    }
    SUNMatrix matrix = SUNBandMatrix(system->equations->size, above, below, context);
    for (int k = 0; k < places.count; k++) {
        double *entry = &SM_ELEMENT_B(matrix, places.rows[k], places.columns[k]);
        system->slots[k] = entry - SM_DATA_B(matrix);
    }
    return matrix;
}

static SUNMatrix dense_matrix(System *system, Terms places, SUNContext context) {
    int size = system->equations->size;
    for (int k = 0; k < places.count; k++) {
        system->slots[k] = places.columns[k] * size + places.rows[k];
    }
    return SUNDenseMatrix(size, size, context);
}

static SUNLinearSolver linear_solver(System *system, const char *method, N_Vector y,
                                     SUNMatrix *matrix, SUNContext context) {
    if (!system->equations->jacobian) fail("the workload has no Jacobian");
    Terms counted = {0};
    system->equations->jacobian(NV_DATA_S(y), &counted);
    size_t bytes = counted.count * sizeof(int);
    Terms places = {.rows = malloc(bytes), .columns = malloc(bytes)};
    system->equations->jacobian(NV_DATA_S(y), &places);
    system->slots = malloc(bytes);
    SUNLinearSolver solver = NULL;
    if (!strcmp(method, "bdf-klu")) {
        solver = SUNLinSol_KLU(y, *matrix = sparse_matrix(system, places, context), context);
        check(SUNLinSol_KLUSetOrdering(solver, KLU_AMD_ORDERING));
    } else if (!strcmp(method, "bdf-band")) {
        solver = SUNLinSol_Band(y, *matrix = band_matrix(system, places, context), context);
    } else if (!strcmp(method, "bdf-dense")) {
        solver = SUNLinSol_Dense(y, *matrix = dense_matrix(system, places, context), context);
    } else {
        fail("there is no such method");
    }
    free(places.rows), free(places.columns);
    return solver;
}

typedef struct {
    const char *method;
    double end_time, relative, absolute;
} Request;

/* Gives the seconds of set-up and stepping. */
static double solve(const Equations *equations, Request request, const double *start, double *end,
                    long *steps, SUNContext context) {
    double began = now(), reached;
    int is_adams = !strcmp(request.method, "adams");
    System system = {.equations = equations};
    N_Vector y = N_VNew_Serial(equations->size, context);
    memcpy(NV_DATA_S(y), start, equations->size * sizeof(double));
    void *cvode = CVodeCreate(is_adams ? CV_ADAMS : CV_BDF, context);
    check(CVodeInit(cvode, rate, 0.0, y));
    check(CVodeSetUserData(cvode, &system));
    check(CVodeSStolerances(cvode, request.relative, request.absolute));
    check(CVodeSetMaxNumSteps(cvode, -1));
    SUNMatrix matrix = NULL;
    SUNLinearSolver linear = NULL;
    SUNNonlinearSolver fixed_point = NULL;
    if (is_adams) {
        check(CVodeSetNonlinearSolver(cvode, fixed_point = SUNNonlinSol_FixedPoint(y, 0, context)));
    } else if (!strcmp(request.method, "bdf-differences")) {
        matrix = SUNDenseMatrix(equations->size, equations->size, context);
        check(CVodeSetLinearSolver(cvode, linear = SUNLinSol_Dense(y, matrix, context), matrix));
    } else {
        linear = linear_solver(&system, request.method, y, &matrix, context);
        check(CVodeSetLinearSolver(cvode, linear, matrix));
        check(CVodeSetJacFn(cvode, jacobian));
    }
    check(CVode(cvode, request.end_time, y, &reached, CV_NORMAL));
    double seconds = now() - began;

    memcpy(end, NV_DATA_S(y), equations->size * sizeof(double));
    check(CVodeGetNumSteps(cvode, steps));
    CVodeFree(&cvode);
    SUNNonlinSolFree(fixed_point), SUNLinSolFree(linear), SUNMatDestroy(matrix), N_VDestroy(y);
    free(system.slots), free(system.column_starts), free(system.rows);
    return seconds;
}

int main(int count, char **arguments) {
    if (count != 8) fail("seven arguments are needed");
    const Equations *equations = NULL;
    for (size_t k = 0; k < sizeof WORKLOADS / sizeof *WORKLOADS; k++) {
        if (!strcmp(WORKLOADS[k].name, arguments[1])) equations = &WORKLOADS[k];
    }
    if (!equations) fail("there is no such workload");
    Request request = {arguments[2], atof(arguments[3]), atof(arguments[4]), atof(arguments[5])};
    double cap = atof(arguments[6]), repeat_for = atof(arguments[7]);
    double start[equations->size], end[equations->size], seconds[MOST_REPETITIONS], spent = 0.0;
    for (int k = 0; k < equations->size; k++) {
        if (scanf("%lf", &start[k]) != 1) fail("the start state is too short");
    }

    SUNContext context;
    check(SUNContext_Create(SUN_COMM_NULL, &context));
    signal(SIGALRM, give_up);
    long steps;
    int repetitions = 0;
    do {
        set_alarm(cap);
        spent += seconds[repetitions++] = solve(equations, request, start, end, &steps, context);
    } while (spent < repeat_for && repetitions < MOST_REPETITIONS);
    set_alarm(0.0);

    printf("reached %ld\n", steps);
    for (int k = 0; k < repetitions; k++) printf("%.9e ", seconds[k]);
    printf("\n");
    for (int k = 0; k < equations->size; k++) printf("%.17e ", end[k]);
    printf("\n");
    return 0;
}
