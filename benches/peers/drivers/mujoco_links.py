"""Times MuJoCo's RK4 on a chain of links on ball joints, without compiling the model.

    mujoco_links.py END_TIME STEP CAP_SECONDS REPEAT_FOR_SECONDS SPIN HEADING...

It answers as cvode.c does. The end state is how far each link's centre has moved.
"""

import math
import sys
import time

import mujoco

UNUSED = ("CONSTRAINT", "CONTACT", "SPRING", "DAMPER", "ACTUATION", "SENSOR", "AUTORESET")
# A call of mj_step takes this many steps, so that Python's share is negligible.
STEPS_PER_CALL = 100


def chain(turns, step):
    spec = mujoco.MjSpec()
    spec.option.timestep = step
    spec.option.gravity = (0, 0, 9.81)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_RK4
    flags = (getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}") for name in UNUSED)
    spec.option.disableflags = sum(map(int, flags))
    link = spec.worldbody
    for index, turn in enumerate(turns):
        link = link.add_body(
            pos=(min(index, 1), 0, 0),
            quat=(math.cos(turn / 2), 0, 0, math.sin(turn / 2)),
            explicitinertial=True,
            mass=1,
            ipos=(0.5, 0, 0),
            inertia=(0.01, 1 / 12, 1 / 12),
        )
        link.add_joint(type=mujoco.mjtJoint.mjJNT_BALL)
    return spec.compile()


def start(model, turns, spin):
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    for index, turn in enumerate(turns):
        # A joint's rate is its link's spin less that of the link before, in the link's own axes.
        before = spin if index > 0 else 0
        rate = (spin - before * math.cos(turn), before * math.sin(turn), 0)
        data.qvel[3 * index : 3 * index + 3] = rate
    return data


def main():
    end_time, step, cap, repeat_for, spin, *headings = map(float, sys.argv[1:])
    turns = [heading - before for heading, before in zip(headings, [0, *headings])]
    steps = round(end_time / step)
    model = chain(turns, end_time / steps)
    # Without a handler, MuJoCo writes each warning to a file in the working folder.
    mujoco.set_mju_user_warning(print)

    seconds = []
    while sum(seconds) < repeat_for:
        data = start(model, turns, spin)
        first = data.xipos[1:].copy()
        began = time.perf_counter()
        for done in range(0, steps, STEPS_PER_CALL):
            mujoco.mj_step(model, data, min(STEPS_PER_CALL, steps - done))
            if time.perf_counter() - began > cap:
                print("over-cap")
                return
        seconds.append(time.perf_counter() - began)

    mujoco.mj_kinematics(model, data)
    print("reached", steps)
    print(*seconds)
    print(*(data.xipos[1:] - first).flat)


main()
