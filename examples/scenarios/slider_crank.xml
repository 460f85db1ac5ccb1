<!-- A motor turns a crank, whose rod drives a piston along x. The loop of 3-D joints is redundant. -->
<Contents>
  <OBJECTS>
    <Lib SimObject="Body/Rigid" Name="crank" Mass="1" Inertia="0.0004,0.002,0.002"/>
    <Lib SimObject="Body/Rigid" Name="rod" Mass="0.5" Inertia="0.0001,0.007,0.007" Material="Steel"/>
    <Lib SimObject="Body/Rigid" Name="piston" Mass="2" Inertia="0.01,0.01,0.01" Material="Orange" Scale="0.45"/>
    <Lib SimObject="Joint/Motor" Name="motor" PointB="-0.05,0,0" AxisA="0,1,0"/>
    <Lib SimObject="Joint/Revolute" Name="crankpin" PointA="0.05,0,0" PointB="-0.2,0,0" AxisA="0,1,0"/>
    <Lib SimObject="Joint/Revolute" Name="wristpin" PointA="0.2,0,0" AxisA="0,1,0"/>
    <Lib SimObject="Joint/Prismatic" Name="cylinder" AxisA="1,0,0"/>
  </OBJECTS>
  <INTERCONNECTIONS>
    <Connection motor.FrameB="crank.Frame" motor.Speed="10"/>
    <Connection crankpin.FrameA="crank.Frame" crankpin.FrameB="rod.Frame"/>
    <Connection wristpin.FrameA="rod.Frame" wristpin.FrameB="piston.Frame"/>
    <Connection cylinder.FrameB="piston.Frame"/>
  </INTERCONNECTIONS>
  <INITIALIZATION>
    <InitialCondition crank.Pos="0.05,0,0" crank.Vel="0,0,-0.5" crank.AngVel="0,10,0"/>
    <InitialCondition rod.Pos="0.3,0,0" rod.Vel="0,0,-0.5" rod.AngVel="0,-2.5,0"/>
    <InitialCondition piston.Pos="0.5,0,0"/>
  </INITIALIZATION>
  <INTEGRATION>
    <Engine IntegratorMethod="hht" stepsize="0.001" TOutput="0, 0:0.01:Inf, 2"
            FileOutput="object.piston:states, object.motor:ports"/>
  </INTEGRATION>
</Contents>
