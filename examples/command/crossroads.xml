<?xml version="1.0" encoding="UTF-8"?>
<!-- A meeting engagement for the town at the origin, between 30 vehicles a side. Metres and seconds;
     every figure is notional. Blue starts 3 km to the west, and must hold the town after 40 minutes.
     Red comes from some 6 km to the east, one company up and two back, by one of three courses.
     Blue's guns see almost nothing, so they fire on what the other groups report. -->
<DAFSScenario stopTime="2400">
  <Side name="Blue" breakpoint="0.5" reportDelay="30" orderDelay="60" reviewPeriod="300"/>
  <Side name="Red" breakpoint="0.5"/>
  <Objective side="Blue" x="0" y="0" radius="400" weight="0.5"/>

  <Area name="Town" x="0" y="0" radius="400" cover="0.4" concealment="0.3"/>
  <Area name="Wood" x="300" y="1900" radius="600" cover="0.3" concealment="0.5" going="0.7"/>
  <Area name="Farms" x="300" y="-1900" radius="500" cover="0.2" concealment="0.3"/>
  <Area name="Fork" x="4200" y="0" radius="500" concealment="0.2"/>

  <PlatformType name="Tank" value="6" symbol="S*G*UCA"/>
  <PlatformType name="Carrier" value="3" symbol="S*G*UCIZ"/>
  <PlatformType name="Gun" value="4" symbol="S*G*UCF"/>
  <PlatformType name="Drone" value="1" altitude="500"/>
  <SensorType name="Sights" maxRange="1800"/>
  <SensorType name="Sentries" maxRange="500"/>
  <SensorType name="Camera" maxRange="2500"/>

  <MunitionType munition="main gun" maxRange="1800" period="20" load="30"/>
  <MunitionType munition="cannon" maxRange="1200" period="20" load="40"/>
  <MunitionType munition="shells" minRange="1000" maxRange="10000" period="30" load="60"
      lethalRadius="120" indirect="true"/>
  <LinearKillProbability munitionType="main gun" platformType="Tank" minRangePK="0.25" maxRangePK="0.04"/>
  <LinearKillProbability munitionType="main gun" platformType="Carrier" minRangePK="0.3" maxRangePK="0.05"/>
  <LinearKillProbability munitionType="main gun" platformType="Gun" minRangePK="0.3" maxRangePK="0.05"/>
  <LinearKillProbability munitionType="cannon" platformType="Tank" minRangePK="0.04" maxRangePK="0.01"/>
  <LinearKillProbability munitionType="cannon" platformType="Carrier" minRangePK="0.15" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="cannon" platformType="Gun" minRangePK="0.15" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="shells" platformType="Tank" minRangePK="0.01" maxRangePK="0.01"/>
  <LinearKillProbability munitionType="shells" platformType="Carrier" minRangePK="0.03" maxRangePK="0.03"/>
  <LinearKillProbability munitionType="shells" platformType="Gun" minRangePK="0.03" maxRangePK="0.03"/>

  <!-- An entity is a platoon of three or four vehicles, and a row with a qty is a group of them. -->
  <Mover name="A Company" type="Carrier" affiliation="Blue" qty="3" strength="3" radius="200"
      xLoc="-3000" yLoc="0" maxSpeed="5">
    <Sensor type="Sights"/><Munition type="cannon"/>
  </Mover>
  <Mover name="B Company" type="Carrier" affiliation="Blue" qty="3" strength="3" radius="200"
      xLoc="-3200" yLoc="600" maxSpeed="5">
    <Sensor type="Sights"/><Munition type="cannon"/>
  </Mover>
  <Mover name="Tanks" type="Tank" affiliation="Blue" qty="2" strength="4" radius="200"
      xLoc="-3200" yLoc="-600" maxSpeed="6">
    <Sensor type="Sights"/><Munition type="main gun"/>
  </Mover>
  <Mover name="Guns" type="Gun" affiliation="Blue" strength="4" radius="200"
      xLoc="-4500" yLoc="0" maxSpeed="0">
    <Sensor type="Sentries"/><Munition type="shells"/>
  </Mover>
  <Mover name="Drone" type="Drone" affiliation="Blue" xLoc="-3000" yLoc="0" maxSpeed="25">
    <Sensor type="Camera"/>
  </Mover>

  <Mover name="Red Vanguard" type="Carrier" affiliation="Red" qty="3" strength="3" radius="200"
      xLoc="5500" yLoc="0" maxSpeed="5">
    <Sensor type="Sights"/><Munition type="cannon"/>
    <Box minX="5200" minY="-300" maxX="5800" maxY="300"/>
  </Mover>
  <Mover name="Red Tanks" type="Tank" affiliation="Red" qty="3" strength="3" radius="200"
      xLoc="6000" yLoc="500" maxSpeed="5">
    <Sensor type="Sights"/><Munition type="main gun"/>
    <Box minX="5700" minY="200" maxX="6300" maxY="800"/>
  </Mover>
  <Mover name="Red Main Body" type="Carrier" affiliation="Red" qty="3" strength="3" radius="200"
      xLoc="6300" yLoc="-500" maxSpeed="5">
    <Sensor type="Sights"/><Munition type="cannon"/>
    <Box minX="6000" minY="-800" maxX="6600" maxY="-200"/>
  </Mover>
  <Mover name="Red Guns" type="Gun" affiliation="Red" strength="3" radius="200"
      xLoc="8000" yLoc="0" maxSpeed="0">
    <Sensor type="Sentries"/><Munition type="shells"/>
    <Box minX="7500" minY="-1000" maxX="8500" maxY="1000"/>
  </Mover>

  <!-- Common to all of Blue's plans: the drone watches the fork, and then the way into the town. -->
  <Order unit="Drone" name="Watch the fork" kind="move" x="3500" y="0" until="700"/>
  <Order unit="Drone" name="Watch the town" kind="move" x="1200" y="0"/>

  <Course name="Highway" probability="0.5">
    <Order unit="Red Vanguard" kind="move" x="-100" y="0"/>
    <Order unit="Red Tanks" kind="move" x="150" y="200"><Via x="1000" y="500"/></Order>
    <Order unit="Red Main Body" kind="move" x="150" y="-200"><Via x="1000" y="-500"/></Order>
  </Course>
  <Course name="North hook" probability="0.3">
    <Order unit="Red Vanguard" kind="move" x="2000" y="0" until="1200"/>
    <Order unit="Red Vanguard" kind="move" x="200" y="0"/>
    <Order unit="Red Tanks" kind="move" x="-150" y="150"><Via x="4400" y="500"/><Via x="600" y="2200"/></Order>
    <Order unit="Red Main Body" kind="move" x="150" y="150"><Via x="4200" y="-300"/><Via x="800" y="1500"/></Order>
  </Course>
  <Course name="South hook" probability="0.2">
    <Order unit="Red Vanguard" kind="move" x="0" y="0"><Via x="4200" y="0"/><Via x="600" y="-1900"/></Order>
    <Order unit="Red Tanks" kind="move" x="200" y="-150"><Via x="4000" y="500"/><Via x="900" y="-1300"/></Order>
    <Order unit="Red Main Body" kind="move" x="-200" y="-150"><Via x="4400" y="-500"/><Via x="400" y="-2400"/></Order>
  </Course>
</DAFSScenario>
