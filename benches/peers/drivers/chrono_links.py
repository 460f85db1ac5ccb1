"""Times Chrono's HHT on a chain of links.

    chrono_links.py LINKS METHOD END_TIME STEP RTOL ATOL CAP_SECONDS

It answers as cvode.c does. The end state is how far each link's centre has moved.
"""

import sys
import time

import pychrono as chrono

JACOBIAN_UPDATES = {
    "hht-automatic": chrono.ChTimestepperHHT.JacobianUpdate_AUTOMATIC,
    "hht-every-step": chrono.ChTimestepperHHT.JacobianUpdate_EVERY_STEP,
}


def add_links(system, count):
    previous = chrono.ChBody()
    previous.SetFixed(True)
    system.Add(previous)
    links = []
    for index in range(count):
        link = chrono.ChBody()
        link.SetMass(1.0)
        link.SetInertiaXX(chrono.ChVector3d(0.01, 1 / 12, 1 / 12))
        link.SetPos(chrono.ChVector3d(index + 0.5, 0, 0))
        system.Add(link)
        # The mate family does less work a step than the ChLinkLock family.
        joint = chrono.ChLinkMateSpherical()
        joint.Initialize(link, previous, chrono.ChFramed(chrono.ChVector3d(index, 0, 0)))
        system.Add(joint)
        links.append(link)
        previous = link
    return links


def choose_solvers(system, method, relative, absolute):
    solver = chrono.ChSolverSparseLU()
    solver.UseSparsityPatternLearner(True)
    solver.LockSparsityPattern(True)
    system.SetSolver(solver)
    stepper = chrono.ChTimestepperHHT(system)
    stepper.SetAlpha(-0.2)
    stepper.SetRelTolerance(relative)
    stepper.SetAbsTolerances(absolute)
    stepper.SetJacobianUpdateMethod(JACOBIAN_UPDATES[method])
    # With step control it cuts steps and then passes the end time.
    stepper.SetStepControl(False)
    system.SetTimestepper(stepper)


def main():
    count, method = int(sys.argv[1]), sys.argv[2]
    end_time, step, relative, absolute, cap = map(float, sys.argv[3:])
    steps = round(end_time / step)

    began = time.perf_counter()
    system = chrono.ChSystemSMC()
    system.SetNumThreads(1, 1, 1)
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, 9.81))
    links = add_links(system, count)
    choose_solvers(system, method, relative, absolute)
    for _ in range(steps):
        system.DoStepDynamics(step)
        if time.perf_counter() - began > cap:
            print("over-cap")
            return
    seconds = time.perf_counter() - began

    print("reached", steps)
    print(seconds)
    for index, link in enumerate(links):
        centre = link.GetPos()
        print(centre.x - index - 0.5, centre.y, centre.z, end=" ")
    print()


main()
