<?xml version="1.0" encoding="UTF-8"?>
<DAFSScenario time="40" stopTime="300">
  <Side name="Blue"/>
  <Side name="Red"/>
  <PlatformType name="Squad" value="10"/>
  <PlatformType name="Truck" value="4"/>
  <SensorType name="Eyes" maxRange="800"/>
  <MunitionType munition="Rifle" minRange="0" maxRange="500" load="200" period="4"/>
  <MunitionType munition="Mortar" minRange="100" maxRange="2000" load="12" period="20" lethalRadius="30"/>
  <LinearKillProbability munitionType="Rifle" platformType="Squad" minRangePK="0.2" maxRangePK="0.05"/>
  <LinearKillProbability munitionType="Mortar" platformType="Squad" minRangePK="0.3" maxRangePK="0.1"/>
  <LinearKillProbability munitionType="Mortar" platformType="Truck" minRange="100" maxRange="1500"
      minRangePK="0.5" maxRangePK="0.25"/>
  <Mover name="Guard" type="Squad" qty="2" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="1.5">
    <Sensor type="Eyes"/>
    <Munition type="Rifle"/>
    <Munition type="Mortar" rounds="5"/>
  </Mover>
  <Mover name="Scout" type="Squad" affiliation="Red" xLoc="300" yLoc="-450" maxSpeed="1.5" target="Guard1">
    <Sensor type="Eyes"/>
    <Munition type="Rifle"/>
  </Mover>
  <Mover name="Supply" type="Truck" affiliation="Red" xLoc="900" yLoc="-700" maxSpeed="8" detected="true"/>
  <Mover name="Raider" type="Squad" affiliation="Red" xLoc="0" yLoc="-1100" maxSpeed="3" detected="false">
    <Sensor type="Eyes"/>
    <Munition type="Rifle"/>
    <Box minX="-500" minY="-1400" maxX="500" maxY="-900"/>
    <Waypoint x="-200" y="-600" speed="2.5"/>
    <Waypoint x="0" y="0"/>
  </Mover>
</DAFSScenario>
