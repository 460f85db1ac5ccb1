/* The equations of flat/src/equations, which cites their sources. */

#include <math.h>
#include <stddef.h>

/* Takes a Jacobian's terms, which come in the same order every time. A first pass without `values`
 * counts them, and records their places if it has room; later ones add each to its slot. */
typedef struct {
    int count;
    int *rows, *columns;
    const int *slots;
    double *values;
} Terms;

static inline void add(Terms *terms, int row, int column, double value) {
    if (terms->values) {
        terms->values[terms->slots[terms->count]] += value;
    } else if (terms->rows) {
        terms->rows[terms->count] = row;
        terms->columns[terms->count] = column;
    }
    terms->count++;
}

typedef struct {
    const char *name;
    int size;
    void (*rate)(double t, const double *restrict y, double *restrict dy);
    void (*jacobian)(const double *y, Terms *restrict terms);
} Equations;

#define RATE(name) static void name##_rate(double t, const double *restrict y, double *restrict dy)
#define JACOBIAN(name) static void name##_jacobian(const double *y, Terms *restrict terms)

RATE(rober) {
    double slow = 0.04 * y[0] - 1e4 * y[1] * y[2], fast = 3e7 * y[1] * y[1];
    dy[0] = -slow, dy[1] = slow - fast, dy[2] = fast;
}

JACOBIAN(rober) {
    add(terms, 0, 0, -0.04), add(terms, 0, 1, 1e4 * y[2]), add(terms, 0, 2, 1e4 * y[1]);
    add(terms, 1, 0, 0.04), add(terms, 1, 1, -1e4 * y[2] - 6e7 * y[1]);
    add(terms, 1, 2, -1e4 * y[1]), add(terms, 2, 1, 6e7 * y[1]);
}

RATE(hires) {
    double binding = 280.0 * y[5] * y[7];
    dy[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
    dy[1] = 1.71 * y[0] - 8.75 * y[1];
    dy[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
    dy[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
    dy[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
    dy[5] = 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6] - binding;
    dy[6] = binding - 1.81 * y[6];
    dy[7] = 1.81 * y[6] - binding;
}

JACOBIAN(hires) {
    double by_5 = 280.0 * y[7], by_7 = 280.0 * y[5];
    add(terms, 0, 0, -1.71), add(terms, 0, 1, 0.43), add(terms, 0, 2, 8.32);
    add(terms, 1, 0, 1.71), add(terms, 1, 1, -8.75);
    add(terms, 2, 2, -10.03), add(terms, 2, 3, 0.43), add(terms, 2, 4, 0.035);
    add(terms, 3, 1, 8.32), add(terms, 3, 2, 1.71), add(terms, 3, 3, -1.12);
    add(terms, 4, 4, -1.745), add(terms, 4, 5, 0.43), add(terms, 4, 6, 0.43);
    add(terms, 5, 3, 0.69), add(terms, 5, 4, 1.71), add(terms, 5, 5, -0.43 - by_5);
    add(terms, 5, 6, 0.69), add(terms, 5, 7, -by_7);
    add(terms, 6, 5, by_5), add(terms, 6, 6, -1.81), add(terms, 6, 7, by_7);
    add(terms, 7, 5, -by_5), add(terms, 7, 6, 1.81), add(terms, 7, 7, -by_7);
}

RATE(vdpol) { dy[0] = y[1], dy[1] = 1e6 * ((1.0 - y[0] * y[0]) * y[1] - y[0]); }

JACOBIAN(vdpol) {
    add(terms, 0, 1, 1.0);
    add(terms, 1, 0, -1e6 * (2.0 * y[0] * y[1] + 1.0));
    add(terms, 1, 1, 1e6 * (1.0 - y[0] * y[0]));
}

RATE(plei) {
    double *pull = dy + 14;
    for (int i = 0; i < 14; i++) dy[i] = y[14 + i], pull[i] = 0.0;
    for (int i = 0; i < 7; i++) {
        for (int j = 0; j < i; j++) {
            double dx = y[j] - y[i], dz = y[7 + j] - y[7 + i], squared = dx * dx + dz * dz;
            double per_cube = 1.0 / (squared * sqrt(squared));
            double on_i = (j + 1) * per_cube, on_j = (i + 1) * per_cube;
            pull[i] += on_i * dx, pull[7 + i] += on_i * dz;
            pull[j] -= on_j * dx, pull[7 + j] -= on_j * dz;
        }
    }
}

RATE(pollu) {
    double r[] = {
        0.35 * y[0], 26.6 * y[1] * y[3], 1.23e4 * y[4] * y[1], 8.6e-4 * y[6], 8.2e-4 * y[6],
        1.5e4 * y[6] * y[5], 1.3e-4 * y[8], 2.4e4 * y[8] * y[5], 1.65e4 * y[10] * y[1],
        9e3 * y[10] * y[0], 0.022 * y[12], 1.2e4 * y[9] * y[1], 1.88 * y[13],
        1.63e4 * y[0] * y[5], 4.8e6 * y[2], 3.5e-4 * y[3], 0.0175 * y[3], 1e8 * y[15],
        4.44e11 * y[15], 1240.0 * y[16] * y[5], 2.1 * y[18], 5.78 * y[18],
        0.0474 * y[0] * y[3], 1780.0 * y[18] * y[0], 3.12 * y[19],
    };
    dy[0] = r[1] + r[2] + r[8] + r[10] + r[11] + r[21] + r[24] -
            (r[0] + r[9] + r[13] + r[22] + r[23]);
    dy[1] = r[0] + r[20] - (r[1] + r[2] + r[8] + r[11]);
    dy[2] = r[0] + r[16] + r[18] + r[21] - r[14];
    dy[3] = r[14] - (r[1] + r[15] + r[16] + r[22]);
    dy[4] = 2.0 * r[3] + r[5] + r[6] + r[12] + r[19] - r[2];
    dy[5] = r[2] + 2.0 * r[17] - (r[5] + r[7] + r[13] + r[19]);
    dy[6] = r[12] - (r[3] + r[4] + r[5]), dy[7] = r[3] + r[4] + r[5] + r[6];
    dy[8] = -r[6] - r[7], dy[9] = r[6] + r[8] - r[11], dy[10] = r[7] + r[10] - (r[8] + r[9]);
    dy[11] = r[8], dy[12] = r[9] - r[10], dy[13] = r[11] - r[12], dy[14] = r[13];
    dy[15] = r[15] - (r[17] + r[18]), dy[16] = -r[19], dy[17] = r[19];
    dy[18] = r[22] + r[24] - (r[20] + r[21] + r[23]), dy[19] = r[23] - r[24];
}

enum { SPECIES = 60, REACTIONS = 3 * (SPECIES - 1) };

static struct Reaction {
    int a, b, whole;
    double joining, splitting;
} reactions[REACTIONS];

static double spread(int index, double prime) { return fmod(index * sqrt(prime), 1.0); }

static double balanced(int size) { return pow(10.0, -1.0 - 3.0 * spread(size, 5.0)); }

__attribute__((constructor)) static void list_reactions(void) {
    for (int number = 1; number <= REACTIONS; number++) {
        int size = 2 + (number - 1) / 3, part = 1 + (int)(spread(number, 2.0) * (size / 2));
        double joining = pow(10.0, 10.0 * spread(number, 3.0) - 2.0);
        double splitting = joining * balanced(part) * balanced(size - part) / balanced(size);
        reactions[number - 1] =
            (struct Reaction){part - 1, size - part - 1, size - 1, joining, splitting};
    }
}

RATE(clusters) {
    for (int k = 0; k < SPECIES; k++) dy[k] = 0.0;
    for (const struct Reaction *r = reactions; r < reactions + REACTIONS; r++) {
        double net = r->joining * y[r->a] * y[r->b] - r->splitting * y[r->whole];
        dy[r->a] -= net, dy[r->b] -= net, dy[r->whole] += net;
    }
}

static inline double diode(double voltage) {
    return 40.67286402e-9 * (exp(17.7493332 * voltage) - 1.0);
}

RATE(ringmod) {
    double signal = 0.5 * sin(2e3 * M_PI * t), carrier = 2.0 * sin(2e4 * M_PI * t);
    double q1 = diode(y[2] - y[4] - y[6] - carrier), q2 = diode(y[5] - y[3] - y[6] - carrier);
    double q3 = diode(y[3] + y[4] + y[6] + carrier), q4 = diode(y[6] - y[2] - y[5] + carrier);
    dy[0] = (y[7] - 0.5 * y[9] + 0.5 * y[10] + y[13] - y[0] / 25e3) / 1.6e-8;
    dy[1] = (y[8] - 0.5 * y[11] + 0.5 * y[12] + y[14] - y[1] / 25e3) / 1.6e-8;
    dy[2] = (y[9] - q1 + q4) / 2e-12, dy[3] = (q2 - q3 - y[10]) / 2e-12;
    dy[4] = (y[11] + q1 - q3) / 2e-12, dy[5] = (q4 - q2 - y[12]) / 2e-12;
    dy[6] = (q1 + q2 - q3 - q4 - y[6] / 50.0) / 1e-8;
    dy[7] = -y[0] / 4.45, dy[8] = -y[1] / 4.45;
    dy[9] = (0.5 * y[0] - y[2] - 17.3 * y[9]) / 5e-4;
    dy[10] = (y[3] - 0.5 * y[0] - 17.3 * y[10]) / 5e-4;
    dy[11] = (0.5 * y[1] - y[4] - 17.3 * y[11]) / 5e-4;
    dy[12] = (y[5] - 0.5 * y[1] - 17.3 * y[12]) / 5e-4;
    dy[13] = (signal - y[0] - 86.3 * y[13]) / 2e-3, dy[14] = (-y[1] - 636.3 * y[14]) / 2e-3;
}

enum { GRID = 32 };
static const double DIFFUSION = 10.0 * GRID * GRID;

static inline int grid_point(unsigned row, unsigned column) {
    return 2 * (row % GRID * GRID + column % GRID);
}

#define NEIGHBOURS(row, column) \
    {grid_point(row - 1, column), grid_point(row + 1, column), \
     grid_point(row, column - 1), grid_point(row, column + 1)}

RATE(brusselator) {
    for (unsigned point = 0; point < GRID * GRID; point++) {
        int own = 2 * point, near[4] = NEIGHBOURS(point / GRID, point % GRID);
        double u = y[own], v = y[own + 1], reaction = u * u * v - 3.4 * u, spread[2];
        for (int k = 0; k < 2; k++) {
            const double *field = y + k;
            spread[k] = field[near[0]] + field[near[1]] + field[near[2]] + field[near[3]] -
                        4.0 * field[own];
        }
        dy[own] = 1.0 + reaction - u + DIFFUSION * spread[0];
        dy[own + 1] = DIFFUSION * spread[1] - reaction;
    }
}

JACOBIAN(brusselator) {
    for (unsigned point = 0; point < GRID * GRID; point++) {
        int own = 2 * point, near[4] = NEIGHBOURS(point / GRID, point % GRID);
        double by_u = 2.0 * y[own] * y[own + 1] - 3.4, by_v = y[own] * y[own];
        add(terms, own, own, by_u - 1.0 - 4.0 * DIFFUSION), add(terms, own, own + 1, by_v);
        add(terms, own + 1, own, -by_u), add(terms, own + 1, own + 1, -by_v - 4.0 * DIFFUSION);
        for (int k = 0; k < 4; k++) {
            add(terms, own, near[k], DIFFUSION), add(terms, own + 1, near[k] + 1, DIFFUSION);
        }
    }
}

/* Here each mass has its displacement and velocity side by side, which makes the matrix banded. */
enum { MASSES = 1000 };

static inline void chain_rate(double k, double c, double t, const double *y, double *restrict dy) {
    double pull = sin(t);
    for (int x = 2 * MASSES - 2; x > 0; x -= 2) {
        double tension = k * (y[x] - y[x - 2]) + c * (y[x + 1] - y[x - 1]);
        dy[x] = y[x + 1], dy[x + 1] = pull - tension;
        pull = tension;
    }
    dy[0] = y[1], dy[1] = pull - (k * y[0] + c * y[1]);
}

static inline void chain_jacobian(double k, double c, Terms *restrict terms) {
    for (int x = 0; x < 2 * MASSES; x += 2) {
        int v = x + 1, springs = x + 2 == 2 * MASSES ? 1 : 2;
        add(terms, x, v, 1.0), add(terms, v, x, -springs * k), add(terms, v, v, -springs * c);
        if (x > 0) add(terms, v, x - 2, k), add(terms, v, v - 2, c);
        if (springs == 2) add(terms, v, x + 2, k), add(terms, v, v + 2, c);
    }
}

RATE(soft_chain) { chain_rate(1e4, 1.0, t, y, dy); }
JACOBIAN(soft_chain) { chain_jacobian(1e4, 1.0, terms); }
RATE(stiff_chain) { chain_rate(1e8, 1e4, t, y, dy); }
JACOBIAN(stiff_chain) { chain_jacobian(1e8, 1e4, terms); }

enum { SIDE = 20 };
static const double STIFFNESS = 1e8, DAMPING = 1e5, RELAXED_LENGTH = 0.9999;

typedef struct {
    double along[3], parting[3], per_length, stretching, tension;
} Spring;

/* From a body to the point at (row, column), which is a fixed one if it is outside the net. */
static inline Spring spring_to(const double *y, int body, int row, int column, int *other) {
    int is_body = row >= 0 && row < SIDE && column >= 0 && column < SIDE;
    double fixed[6] = {column - 0.5 * (SIDE - 1), row - 0.5 * (SIDE - 1)}, squared = 0.0;
    *other = is_body ? row * SIDE + column : -1;
    const double *from = y + 6 * body, *to = is_body ? y + 6 * *other : fixed;
    Spring spring = {.stretching = 0.0};
    for (int i = 0; i < 3; i++) squared += (to[i] - from[i]) * (to[i] - from[i]);
    double length = sqrt(squared);
    spring.per_length = 1.0 / length;
    for (int i = 0; i < 3; i++) {
        spring.along[i] = (to[i] - from[i]) * spring.per_length;
        spring.parting[i] = to[3 + i] - from[3 + i];
        spring.stretching += spring.along[i] * spring.parting[i];
    }
    spring.tension = STIFFNESS * (length - RELAXED_LENGTH) + DAMPING * spring.stretching;
    return spring;
}

#define FOR_EACH_SPRING(visit, target) \
    for (int row = 0, body = 0; row < SIDE; row++) { \
        for (int column = 0; column < SIDE; column++, body++) { \
            visit(y, body, row, column - 1, target); \
            visit(y, body, row - 1, column, target); \
            if (column == SIDE - 1) visit(y, body, row, SIDE, target); \
            if (row == SIDE - 1) visit(y, body, SIDE, column, target); \
        } \
    }

static inline void add_forces(const double *y, int body, int row, int column, double *restrict dy) {
    int other;
    Spring spring = spring_to(y, body, row, column, &other);
    for (int i = 0; i < 3; i++) {
        dy[6 * body + 3 + i] += spring.tension * spring.along[i];
        if (other >= 0) dy[6 * other + 3 + i] -= spring.tension * spring.along[i];
    }
}

static inline void add_slopes(const double *y, int body, int row, int column, Terms *terms) {
    int other;
    Spring s = spring_to(y, body, row, column, &other);
    for (int j = 0; j < 3; j++) {
        double turning = DAMPING * s.per_length * (s.parting[j] - s.along[j] * s.stretching);
        for (int i = 0; i < 3; i++) {
            double axial = s.along[i] * s.along[j], across = ((i == j) - axial) * s.per_length;
            double slopes[2] = {STIFFNESS * axial + s.along[i] * turning + s.tension * across,
                                DAMPING * axial};
            for (int k = 0; k < 2; k++) {
                add(terms, 6 * body + 3 + i, 6 * body + 3 * k + j, -slopes[k]);
                if (other < 0) continue;
                add(terms, 6 * body + 3 + i, 6 * other + 3 * k + j, slopes[k]);
                add(terms, 6 * other + 3 + i, 6 * body + 3 * k + j, slopes[k]);
                add(terms, 6 * other + 3 + i, 6 * other + 3 * k + j, -slopes[k]);
            }
        }
    }
}

RATE(net) {
    for (int first = 0; first < 6 * SIDE * SIDE; first += 6) {
        for (int i = 0; i < 3; i++) dy[first + i] = y[first + 3 + i];
        dy[first + 3] = 0.0, dy[first + 4] = 0.0, dy[first + 5] = 9.81;
    }
    FOR_EACH_SPRING(add_forces, dy)
}

JACOBIAN(net) {
    for (int first = 0; first < 6 * SIDE * SIDE; first += 6) {
        for (int i = 0; i < 3; i++) add(terms, first + i, first + 3 + i, 1.0);
    }
    FOR_EACH_SPRING(add_slopes, terms)
}

static const Equations WORKLOADS[] = {
    {"rober", 3, rober_rate, rober_jacobian},
    {"hires", 8, hires_rate, hires_jacobian},
    {"vdpol", 2, vdpol_rate, vdpol_jacobian},
    {"plei", 28, plei_rate, NULL},
    {"pollu", 20, pollu_rate, NULL},
    {"clusters", SPECIES, clusters_rate, NULL},
    {"ringmod", 15, ringmod_rate, NULL},
    {"brusselator", 2 * GRID * GRID, brusselator_rate, brusselator_jacobian},
    {"soft-chain", 2 * MASSES, soft_chain_rate, soft_chain_jacobian},
    {"stiff-chain", 2 * MASSES, stiff_chain_rate, stiff_chain_jacobian},
    {"net", 6 * SIDE * SIDE, net_rate, net_jacobian},
};
