<?xml version="1.0" encoding="UTF-8"?>
<!-- The simulator `outpost` at its first decision. Metres and seconds; every figure is notional.
     The patrol has just seen the feint. The main effort is somewhere in its box. -->
<DAFSScenario stopTime="2400">
  <Side name="Blue"/>
  <Side name="Red"/>
  <PlatformType name="Troops" value="1"/>
  <SensorType name="Eyes" maxRange="900"/>

  <MunitionType munition="rifles" minRange="0" maxRange="400" period="10" load="1000"/>
  <MunitionType munition="carbines" minRange="0" maxRange="300" period="10" load="1000"/>
  <MunitionType munition="mortars" minRange="200" maxRange="3000" period="20" load="12"
      lethalRadius="60"/>
  <LinearKillProbability munitionType="rifles" platformType="Troops"
      minRange="0" maxRange="400" minRangePK="0.12" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="carbines" platformType="Troops"
      minRange="0" maxRange="300" minRangePK="0.2" maxRangePK="0.1"/>
  <LinearKillProbability munitionType="mortars" platformType="Troops"
      minRange="200" maxRange="3000" minRangePK="0.04" maxRangePK="0.04"/>

  <Mover name="Reserve" type="Troops" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="3">
    <Sensor type="Eyes"/>
    <Munition type="rifles"/>
  </Mover>
  <Mover name="Guard" type="Troops" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="1.5">
    <Sensor type="Eyes"/>
    <Munition type="rifles"/>
  </Mover>
  <Mover name="Patrol" type="Troops" affiliation="Blue" xLoc="800" yLoc="-600" maxSpeed="1.5">
    <Sensor type="Eyes"/>
    <Munition type="rifles"/>
  </Mover>
  <Mover name="Mortars" type="Troops" affiliation="Blue" xLoc="0" yLoc="300" maxSpeed="0">
    <Sensor type="Eyes"/>
    <Munition type="mortars"/>
  </Mover>

  <Mover name="Feint" type="Troops" affiliation="Red" xLoc="1436" yLoc="-1236" maxSpeed="1.5">
    <Sensor type="Eyes"/>
    <Munition type="carbines"/>
    <Waypoint x="800" y="-600"/>
    <Waypoint x="0" y="0"/>
    <Waypoint x="0" y="300"/>
  </Mover>
  <Mover name="Main" qty="2" type="Troops" affiliation="Red" xLoc="-990" yLoc="-990" maxSpeed="1.5">
    <Sensor type="Eyes"/>
    <Munition type="carbines"/>
    <Box minX="-1190" minY="-1190" maxX="-790" maxY="-790"/>
    <Waypoint x="0" y="0"/>
    <Waypoint x="0" y="300"/>
    <Waypoint x="800" y="-600"/>
  </Mover>
</DAFSScenario>
