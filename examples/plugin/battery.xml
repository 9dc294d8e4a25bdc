<?xml version="1.0" encoding="UTF-8"?>
<!-- Two mortars with few bombs, a lorry beside them, and an observer. Every figure is notional. -->
<DAFSScenario stopTime="900">
  <Side name="Blue"/>
  <Side name="Red"/>
  <Rule name="resupply"/>
  <PlatformType name="Troops" value="1"/>
  <PlatformType name="Lorry" value="1"/>
  <SensorType name="Eyes" maxRange="1500"/>
  <MunitionType munition="bombs" minRange="200" maxRange="4000" period="15" load="4" lethalRadius="40"/>
  <LinearKillProbability munitionType="bombs" platformType="Troops"
      minRange="200" maxRange="4000" minRangePK="0.03" maxRangePK="0.03"/>

  <Mover name="Mortar" qty="2" type="Troops" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="0">
    <Munition type="bombs"/>
  </Mover>
  <Mover name="Lorry" type="Lorry" affiliation="Blue" xLoc="0" yLoc="-100" maxSpeed="0"/>
  <Mover name="Observer" type="Troops" affiliation="Blue" xLoc="0" yLoc="2000" maxSpeed="0">
    <Sensor type="Eyes"/>
  </Mover>
  <Mover name="Platoon" type="Troops" strength="30" affiliation="Red" xLoc="0" yLoc="3000" maxSpeed="0"/>
</DAFSScenario>
