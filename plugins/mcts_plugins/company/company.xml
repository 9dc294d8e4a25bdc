<?xml version="1.0" encoding="UTF-8"?>
<!-- A company attack on a hill, which is at the origin. Metres and seconds; every figure is
     notional. The heights that go with it are in heights.asc.
     Left alone, Blue walks straight across the valley from the north-west. Red is dug in, with
     missiles forward and two tanks in reserve. Blue knows only the box that each is in. -->
<DAFSScenario stopTime="3300">
  <Side name="Blue"/>
  <Side name="Red" breakpoint="0.6"/>
  <Objective side="Blue" x="0" y="0" radius="300" weight="0.5"/>

  <Area name="Wood" cover="0.3" concealment="0.6" going="0.8">
    <Corner x="-1900" y="-100"/><Corner x="-700" y="-350"/><Corner x="-550" y="150"/>
    <Corner x="-1200" y="450"/><Corner x="-1900" y="600"/>
  </Area>
  <Area name="Village" cover="0.5" concealment="0.4" x="-1100" y="1500" radius="220"/>
  <Area name="Marsh" going="0">
    <Corner x="-550" y="1750"/><Corner x="250" y="1600"/><Corner x="450" y="2050"/>
    <Corner x="-350" y="2250"/>
  </Area>

  <PlatformType name="Infantry" value="2" symbol="S*G*UCI"/>
  <PlatformType name="Tank" value="8" symbol="S*G*UCA"/>
  <PlatformType name="Missile team" value="3" symbol="S*G*UCAA"/>
  <PlatformType name="Mortar" value="3" symbol="S*G*UCFM"/>
  <SensorType name="Eyes" maxRange="1200"/>
  <SensorType name="Sights" maxRange="2600"/>

  <MunitionType munition="rifles" maxRange="500" period="15" load="80"/>
  <MunitionType munition="rockets" maxRange="350" period="30" load="2"/>
  <MunitionType munition="gun" maxRange="1800" period="20" load="30"/>
  <MunitionType munition="missiles" minRange="100" maxRange="2200" period="45" load="4"/>
  <MunitionType munition="bombs" minRange="200" maxRange="4500" period="30" load="24"
      lethalRadius="60" indirect="true"/>
  <LinearKillProbability munitionType="rifles" platformType="Infantry"
      minRangePK="0.1" maxRangePK="0.02"/>
  <LinearKillProbability munitionType="rifles" platformType="Missile team"
      minRangePK="0.1" maxRangePK="0.02"/>
  <LinearKillProbability munitionType="rifles" platformType="Mortar"
      minRangePK="0.1" maxRangePK="0.02"/>
  <LinearKillProbability munitionType="rockets" platformType="Tank"
      minRangePK="0.35" maxRangePK="0.1"/>
  <LinearKillProbability munitionType="gun" platformType="Infantry"
      minRangePK="0.12" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="gun" platformType="Missile team"
      minRangePK="0.12" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="gun" platformType="Mortar"
      minRangePK="0.12" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="gun" platformType="Tank"
      minRangePK="0.6" maxRangePK="0.2"/>
  <LinearKillProbability munitionType="missiles" platformType="Tank"
      minRangePK="0.55" maxRangePK="0.35"/>
  <LinearKillProbability munitionType="bombs" platformType="Infantry"
      minRangePK="0.07" maxRangePK="0.05"/>
  <LinearKillProbability munitionType="bombs" platformType="Missile team"
      minRangePK="0.07" maxRangePK="0.05"/>
  <LinearKillProbability munitionType="bombs" platformType="Mortar"
      minRangePK="0.07" maxRangePK="0.05"/>

  <Mover name="Section 1A" type="Infantry" affiliation="Blue" group="1 Platoon" strength="2"
      xLoc="-1680" yLoc="2270" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="165" y="165"/>
  </Mover>
  <Mover name="Section 1B" type="Infantry" affiliation="Blue" group="1 Platoon" strength="2"
      xLoc="-1750" yLoc="2200" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="130" y="130"/>
  </Mover>
  <Mover name="Section 1C" type="Infantry" affiliation="Blue" group="1 Platoon" strength="2"
      xLoc="-1820" yLoc="2130" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="95" y="95"/>
  </Mover>
  <Mover name="Section 2A" type="Infantry" affiliation="Blue" group="2 Platoon" strength="2"
      xLoc="-1930" yLoc="2020" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="35" y="35"/>
  </Mover>
  <Mover name="Section 2B" type="Infantry" affiliation="Blue" group="2 Platoon" strength="2"
      xLoc="-2000" yLoc="1950" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="0" y="0"/>
  </Mover>
  <Mover name="Section 2C" type="Infantry" affiliation="Blue" group="2 Platoon" strength="2"
      xLoc="-2070" yLoc="1880" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="-35" y="-35"/>
  </Mover>
  <Mover name="Section 3A" type="Infantry" affiliation="Blue" group="3 Platoon" strength="2"
      xLoc="-2180" yLoc="1770" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="-95" y="-95"/>
  </Mover>
  <Mover name="Section 3B" type="Infantry" affiliation="Blue" group="3 Platoon" strength="2"
      xLoc="-2250" yLoc="1700" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="-130" y="-130"/>
  </Mover>
  <Mover name="Section 3C" type="Infantry" affiliation="Blue" group="3 Platoon" strength="2"
      xLoc="-2320" yLoc="1630" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Waypoint x="-165" y="-165"/>
  </Mover>
  <Mover name="Tank 1" type="Tank" affiliation="Blue" group="Tank Troop"
      xLoc="-2020" yLoc="2330" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="90" y="90" speed="1.5"/>
  </Mover>
  <Mover name="Tank 2" type="Tank" affiliation="Blue" group="Tank Troop"
      xLoc="-2140" yLoc="2210" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="30" y="30" speed="1.5"/>
  </Mover>
  <Mover name="Tank 3" type="Tank" affiliation="Blue" group="Tank Troop"
      xLoc="-2260" yLoc="2090" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="-30" y="-30" speed="1.5"/>
  </Mover>
  <Mover name="Tank 4" type="Tank" affiliation="Blue" group="Tank Troop"
      xLoc="-2380" yLoc="1970" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="-90" y="-90" speed="1.5"/>
  </Mover>
  <Mover name="Mortar 1" type="Mortar" affiliation="Blue" group="Mortar Section"
      xLoc="-2600" yLoc="2500" maxSpeed="0">
    <Sensor type="Eyes"/><Munition type="bombs"/>
  </Mover>
  <Mover name="Mortar 2" type="Mortar" affiliation="Blue" group="Mortar Section"
      xLoc="-2500" yLoc="2600" maxSpeed="0">
    <Sensor type="Eyes"/><Munition type="bombs"/>
  </Mover>

  <Mover name="Red Section 1" type="Infantry" affiliation="Red" group="Red Platoon" strength="2" dugIn="true"
      xLoc="-180" yLoc="40" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Box minX="-280" minY="-200" maxX="280" maxY="280"/>
  </Mover>
  <Mover name="Red Section 2" type="Infantry" affiliation="Red" group="Red Platoon" strength="2" dugIn="true"
      xLoc="-60" yLoc="170" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Box minX="-280" minY="-200" maxX="280" maxY="280"/>
  </Mover>
  <Mover name="Red Section 3" type="Infantry" affiliation="Red" group="Red Platoon" strength="2" dugIn="true"
      xLoc="120" yLoc="200" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Box minX="-280" minY="-200" maxX="280" maxY="280"/>
  </Mover>
  <Mover name="Red Section 4" type="Infantry" affiliation="Red" group="Red Platoon" strength="2" dugIn="true"
      xLoc="40" yLoc="-80" maxSpeed="1.5">
    <Sensor type="Eyes"/><Munition type="rifles"/><Munition type="rockets"/>
    <Box minX="-280" minY="-200" maxX="280" maxY="280"/>
  </Mover>
  <Mover name="Red Missiles 1" type="Missile team" affiliation="Red" group="Red Missiles" dugIn="true"
      xLoc="-75" yLoc="150" maxSpeed="1.2">
    <Sensor type="Sights"/><Munition type="missiles"/>
    <Box minX="-300" minY="0" maxX="200" maxY="350"/>
  </Mover>
  <Mover name="Red Missiles 2" type="Missile team" affiliation="Red" group="Red Missiles" dugIn="true"
      xLoc="225" yLoc="150" maxSpeed="1.2">
    <Sensor type="Sights"/><Munition type="missiles"/>
    <Box minX="0" minY="0" maxX="500" maxY="400"/>
  </Mover>
  <Mover name="Red Missiles 3" type="Missile team" affiliation="Red" group="Red Missiles" dugIn="true"
      xLoc="-150" yLoc="0" maxSpeed="1.2">
    <Sensor type="Sights"/><Munition type="missiles"/>
    <Box minX="-400" minY="-150" maxX="0" maxY="250"/>
  </Mover>
  <Mover name="Red Tank 1" type="Tank" affiliation="Red" group="Red Reserve"
      xLoc="900" yLoc="-900" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="100" y="-100" speed="0.8"/>
    <Box minX="600" minY="-1200" maxX="1300" maxY="-600"/>
  </Mover>
  <Mover name="Red Tank 2" type="Tank" affiliation="Red" group="Red Reserve"
      xLoc="1000" yLoc="-900" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="gun"/>
    <Waypoint x="200" y="-100" speed="0.8"/>
    <Box minX="600" minY="-1200" maxX="1300" maxY="-600"/>
  </Mover>
  <Mover name="Red Mortar" type="Mortar" affiliation="Red" dugIn="true"
      xLoc="500" yLoc="-1100" maxSpeed="0">
    <Sensor type="Eyes"/><Munition type="bombs"/>
    <Box minX="100" minY="-1400" maxX="900" maxY="-800"/>
  </Mover>
</DAFSScenario>
