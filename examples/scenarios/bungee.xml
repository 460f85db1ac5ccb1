<!-- A load that swings and bounces on a damped spring, with a filtered reading of the force. -->
<Contents>
  <VARIABLES>
    <Variable Name="k" Value="400"/>
  </VARIABLES>
  <OBJECTS>
    <Lib SimObject="Body/3DBody" Name="load" Mass="80" Material="Simple/Red" Scale="2"/>
    <Lib SimObject="Cable/LinearSpring" Name="cord" Stiffness="$k" RelaxedLength="10" Damping="30"/>
    <Lib SimObject="Math/LowPass" Name="gauge" ConvergenceRatio="2" PortWidth="3"/>
  </OBJECTS>
  <INTERCONNECTIONS>
    <Connection cord.PosA="0,0,0" cord.PosB="load.Pos" cord.VelB="load.Vel"/>
    <Connection load.Force="cord.ForceB" gauge.In="cord.ForceA"/>
  </INTERCONNECTIONS>
  <INITIALIZATION>
    <InitialCondition load.Pos="6,0,8"/>
  </INITIALIZATION>
  <INTEGRATION>
    <Engine TOutput="0, 0:0.1:Inf, 20" FileOutput="object.load:all, object.gauge:ports"/>
  </INTEGRATION>
</Contents>
