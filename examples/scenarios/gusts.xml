<!-- A weight on a spring, pushed about by gusts. It suits `simobject sweep`. -->
<Contents>
  <VARIABLES><Variable Name="k" Value="40"/></VARIABLES>
  <OBJECTS>
    <Lib SimObject="Body/3DBody" Name="weight" Mass="2"/>
    <Lib SimObject="Cable/LinearSpring" Name="spring" Stiffness="$k" RelaxedLength="1" Damping="2"/>
    <Lib SimObject="Noise/OrnsteinUhlenbeck" Name="gust" Rate="1" Sigma="2,2,0" Mean="3,0,0" PortWidth="3"/>
  </OBJECTS>
  <INTERCONNECTIONS>
    <Connection spring.PosA="0,0,0" spring.PosB="weight.Pos" spring.VelB="weight.Vel" weight.Force="spring.ForceB"/>
    <Connection weight.Force="gust.Out"/>
  </INTERCONNECTIONS>
  <INITIALIZATION><InitialCondition weight.Pos="0,0,1.5"/></INITIALIZATION>
  <INTEGRATION>
    <Engine IntegratorMethod="sra1" stepsize="0.01" TOutput="0, 0:0.1:Inf, 5" Seed="1" FileOutput="object.weight:all"/>
  </INTEGRATION>
</Contents>
