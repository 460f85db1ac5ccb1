"""Times Basilisk's stepping on a hub with two hinged panels, without building the simulation.

    basilisk_panels.py METHOD END_TIME RTOL ATOL CAP_SECONDS REPEAT_FOR_SECONDS

For rk4, RTOL is the step. It answers as cvode.c does, with the end state of `Panels::observed` in
flat/src/equations/panels.rs, which has the same figures.
"""

import sys
import time

from Basilisk.simulation import hingedRigidBodyStateEffector, spacecraft, svIntegrators
from Basilisk.utilities import RigidBodyKinematics, SimulationBaseClass, macros

ADAPTIVE = {"rkf45": svIntegrators.svIntegratorRKF45, "rkf78": svIntegrators.svIntegratorRKF78}
# An adaptive method steps freely within a task's period. The attitude's parameters leave their
# singularity only between periods, so the hub must turn by well under half a turn in one.
ADAPTIVE_PERIOD = 5.0


def diagonal(x, y, z):
    return [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]]


def panel(side, first_angle):
    effector = hingedRigidBodyStateEffector.HingedRigidBodyStateEffector()
    effector.mass, effector.IPntS_S = 100.0, diagonal(100.0, 50.0, 50.0)
    effector.d, effector.k, effector.c = 1.5, 1000.0, 2.0
    effector.r_HB_B, effector.dcm_HB = [[0.5 * side], [0.0], [1.0]], diagonal(-side, -side, 1.0)
    effector.thetaInit, effector.thetaDotInit = first_angle, 0.0
    return effector


def solve(method, end_time, relative, absolute):
    """Gives the seconds of stepping, the number of fixed steps or else 0, and the end state."""
    craft, panels = spacecraft.Spacecraft(), [panel(1.0, 0.1), panel(-1.0, 0.0)]
    craft.hub.mHub, craft.hub.IHubPntBc_B = 750.0, diagonal(900.0, 800.0, 600.0)
    craft.hub.omega_BN_BInit = [[0.1], [-0.1], [0.1]]
    for effector in panels:
        craft.addStateEffector(effector)
    periods = round(end_time / (ADAPTIVE_PERIOD if method in ADAPTIVE else relative))
    if method in ADAPTIVE:
        integrator = ADAPTIVE[method](craft)
        integrator.setRelativeTolerance(relative)
        integrator.setAbsoluteTolerance(absolute)
        craft.setIntegrator(integrator)

    simulation, end = SimulationBaseClass.SimBaseClass(), macros.sec2nano(end_time)
    # Time is in whole nanoseconds, so one short step at the end makes up for the rounding.
    task = simulation.CreateNewTask("task", end // periods)
    simulation.CreateNewProcess("process").addTask(task)
    simulation.AddModelToTask("task", craft)
    simulation.InitializeSimulation()
    began = time.perf_counter()
    simulation.TotalSim.StepUntilStop(end, -1)
    seconds = time.perf_counter() - began
    if end % periods:
        craft.UpdateState(end)

    hub = craft.scStateOutMsg.read()
    names = [it.nameOfThetaState for it in panels] + [it.nameOfThetaDotState for it in panels]
    state = [*RigidBodyKinematics.MRP2C(hub.sigma_BN).flat, *hub.omega_BN_B]
    state += [craft.dynManager.getStateObject(name).getState()[0][0] for name in names]
    return seconds, 0 if method in ADAPTIVE else periods, state


def main():
    end_time, relative, absolute, cap, repeat_for = map(float, sys.argv[2:])
    seconds = []
    while sum(seconds) < repeat_for:
        taken, steps, state = solve(sys.argv[1], end_time, relative, absolute)
        if taken > cap:
            print("over-cap")
            return
        seconds.append(taken)
    print("reached", steps)
    print(*seconds)
    print(*state)


main()
