<?xml version="1.0" encoding="UTF-8"?>
<WeaponsTable>
  <WeaponType name="carbines" maxRange="450" period="8" rounds="90">
    <Kill target="foot" near="0.15" far="0.03"/>
  </WeaponType>
  <WeaponType name="gun" minRange="50" maxRange="2500" period="12" rounds="30" lethalRadius="10" indirect="false">
    <Kill target="heavy" near="0.7" far="0.2"/>
    <Kill target="*" near="0.3" far="0.1"/>
  </WeaponType>
  <EntityType name="riflemen" class="foot" value="2" maxSpeed="1.2" sensorRange="1000" default="true">
    <Match symbol="S*G*UCI" dis="3.1"/>
    <Weapon name="carbines"/>
  </EntityType>
  <EntityType name="heavy" value="9" maxSpeed="7" sensorRange="3000">
    <Match symbol="S*G*UCA, S*G*EVAT" dis="1.1.*.1" type="Tank Mk 2"/>
    <Weapon name="gun"/>
    <Weapon name="carbines" rounds="20"/>
  </EntityType>
</WeaponsTable>
