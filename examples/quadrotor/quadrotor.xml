<!-- The model of main.rs. Its types are in that example's catalog, so run it through the example. -->
<Contents>
  <OBJECTS>
    <Lib SimObject="Body/Rigid" Name="body" Mass="1.5" Inertia="0.02,0.02,0.035" Scale="0.5"/>
    <Lib SimObject="Body/Point" Name="hook" Point="0,0,0.05"/>
    <Lib SimObject="Joint/Distance" Name="rope" Length="1"/>
    <Lib SimObject="Body/3DBody" Name="load" Mass="0.5" Material="Orange" Scale="2"/>
    <Lib SimObject="Quadrotor/Rotors" Name="rotors" Arm="0.25" TorqueRatio="0.02" MaxThrust="10"/>
    <Lib SimObject="Quadrotor/Autopilot" Name="pilot" Period="0.005" Mass="2"/>
    <Lib SimObject="Noise/OrnsteinUhlenbeck" Name="wind" Rate="0.5" Sigma="1.5" Mean="0,-3,0" PortWidth="3"/>
    <Lib SimObject="Fluid/Drag" Name="body_drag" Coefficient="0.04"/>
    <Lib SimObject="Fluid/Drag" Name="load_drag" Coefficient="0.02"/>
  </OBJECTS>
  <INTERCONNECTIONS>
    <Connection hook.Frame="body.Frame" rope.PosA="hook.Pos" rope.PosB="load.Pos"/>
    <Connection pilot.Waypoint="3,2,-1.5" pilot.Pos="body.Pos" pilot.Vel="body.Vel"/>
    <Connection pilot.Quater="body.Quater" pilot.AngVel="body.AngVel"/>
    <Connection rotors.WantedThrust="pilot.Thrust" rotors.WantedMoment="pilot.Moment"/>
    <Connection rotors.Pos="body.Pos" rotors.Quater="body.Quater"/>
    <Connection body.Force="rotors.Force" body.Moment="rotors.Moment"/>
    <Connection body_drag.Wind="wind.Out" body_drag.Vel="body.Vel" body.Force="body_drag.Force"/>
    <Connection load_drag.Wind="wind.Out" load_drag.Vel="load.Vel" load.Force="load_drag.Force"/>
  </INTERCONNECTIONS>
  <INITIALIZATION>
    <InitialCondition load.Pos="0,0,1.05" rotors.Thrusts="4.9,4.9,4.9,4.9"/>
  </INITIALIZATION>
  <INTEGRATION>
    <Engine IntegratorMethod="sra1" stepsize="0.005" Seed="1" TOutput="0, 0:0.1:Inf, 12"
            FileOutput="object.body:states, object.load:states, object.rope:ports"/>
  </INTEGRATION>
</Contents>
