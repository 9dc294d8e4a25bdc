<DAFSScenario stopTime="60">
  <PlatformType name="soldier"/><SensorType name="eye" maxRange="900"/>
  <MunitionType munition="dart" maxRange="900" period="4" load="1"/>
  <LinearKillProbability munitionType="dart" platformType="soldier" minRangePK="0.001" maxRangePK="0.001"/>
  <Mover name="b" type="soldier" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="0">
    <Sensor type="eye"/><Munition type="dart"/>
  </Mover>
  <Mover name="r" type="soldier" affiliation="Red" xLoc="500" yLoc="0" maxSpeed="0"/>
</DAFSScenario>
