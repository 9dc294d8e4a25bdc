<?xml version="1.0" encoding="UTF-8"?>
<CombatXXIView time="120" stopTime="420" side="Blue">
  <Entity id="101" name="Lead tank" type="tank" x="0" y="0" target="T1">
    <Weapon name="main gun" rounds="6"/>
    <Weapon name="machine gun" rounds="45"/>
  </Entity>
  <Entity id="102" name="Missile team" type="anti-armour" x="-300" y="150">
    <Weapon name="missiles" rounds="2"/>
  </Entity>
  <Entity id="201" name="Flank platoon" type="infantry" x="600" y="400" commanded="false">
    <Weapon name="rifles" rounds="50"/>
    <Waypoint x="600" y="1200" speed="1"/>
  </Entity>
  <Contact id="T1" type="infantry" x="500" y="1300" error="40"/>
  <Contact id="T2" type="armoured vehicle" x="-900" y="2100" error="150"/>
  <Contact id="T3" type="support" affiliation="neutral" x="200" y="900"/>
  <Contact id="S1" type="tank">
    <Box minX="-1000" minY="3800" maxX="1000" maxY="5000"/>
    <Waypoint x="0" y="0"/>
  </Contact>
</CombatXXIView>
