<?xml version="1.0" encoding="UTF-8"?>
<!-- Every figure here is invented, and describes no real system.
     Metres and seconds. A "round" is one burst, salvo or missile. -->
<WeaponsTable>
  <WeaponType name="rifles" maxRange="600" period="15" rounds="60">
    <Kill target="troops" near="0.2" far="0.04"/>
    <Kill target="soft" near="0.1" far="0.02"/>
  </WeaponType>
  <WeaponType name="machine gun" maxRange="1200" period="15" rounds="60">
    <Kill target="troops" near="0.25" far="0.03"/>
    <Kill target="soft" near="0.25" far="0.03"/>
    <Kill target="low air" near="0.08" far="0.01"/>
  </WeaponType>
  <WeaponType name="rockets" maxRange="500" period="30" rounds="6">
    <Kill target="soft" near="0.6" far="0.2"/>
    <Kill target="light armour" near="0.5" far="0.15"/>
    <Kill target="heavy armour" near="0.25" far="0.05"/>
  </WeaponType>
  <WeaponType name="missiles" minRange="100" maxRange="3500" period="45" rounds="6">
    <Kill target="soft" near="0.6" far="0.4"/>
    <Kill target="light armour" near="0.6" far="0.4"/>
    <Kill target="heavy armour" near="0.5" far="0.3"/>
  </WeaponType>
  <WeaponType name="cannon" maxRange="2000" period="15" rounds="40">
    <Kill target="troops" near="0.25" far="0.03"/>
    <Kill target="soft" near="0.5" far="0.1"/>
    <Kill target="light armour" near="0.35" far="0.05"/>
    <Kill target="low air" near="0.15" far="0.02"/>
  </WeaponType>
  <WeaponType name="main gun" maxRange="3000" period="20" rounds="40">
    <Kill target="troops" near="0.15" far="0.04"/>
    <Kill target="soft" near="0.8" far="0.3"/>
    <Kill target="light armour" near="0.8" far="0.3"/>
    <Kill target="heavy armour" near="0.6" far="0.15"/>
  </WeaponType>
  <WeaponType name="mortars" minRange="100" maxRange="5000" period="40" rounds="30" lethalRadius="50">
    <Kill target="troops" near="0.15" far="0.08"/>
    <Kill target="soft" near="0.12" far="0.06"/>
    <Kill target="light armour" near="0.03" far="0.01"/>
  </WeaponType>
  <WeaponType name="howitzers" minRange="500" maxRange="20000" period="60" rounds="30" lethalRadius="100">
    <Kill target="troops" near="0.25" far="0.12"/>
    <Kill target="soft" near="0.25" far="0.12"/>
    <Kill target="light armour" near="0.1" far="0.04"/>
    <Kill target="heavy armour" near="0.04" far="0.01"/>
  </WeaponType>
  <WeaponType name="anti-air missiles" minRange="200" maxRange="6000" period="30" rounds="6">
    <Kill target="low air" near="0.6" far="0.3"/>
    <Kill target="fast air" near="0.4" far="0.15"/>
  </WeaponType>

  <EntityType name="infantry" class="troops" value="3" maxSpeed="1.5" sensorRange="1500">
    <Match symbol="S***UCI, S***UC, S*F, ****10****1211" dis="3.1" type="infantry, rifleman, soldier"/>
    <Weapon name="rifles"/>
    <Weapon name="rockets"/>
  </EntityType>
  <EntityType name="anti-armour" class="troops" value="4" maxSpeed="1.5" sensorRange="3500">
    <Match symbol="S***UCAA, S*G*EWMT, ****10****1204" type="atgm"/>
    <Weapon name="missiles"/>
    <Weapon name="rifles"/>
  </EntityType>
  <EntityType name="mortar" class="troops" value="4" maxSpeed="1" sensorRange="1500">
    <Match symbol="S***UCFM, S*G*EWO, ****10****1308" dis="1.1.*.10" type="mortar"/>
    <Weapon name="mortars"/>
  </EntityType>
  <EntityType name="artillery" class="soft" value="8" maxSpeed="5" sensorRange="1500">
    <Match symbol="S***UCF, S*G*EWH, ****10****1303" dis="1.1.*.4, 1.1.*.5" type="howitzer"/>
    <Weapon name="howitzers"/>
  </EntityType>
  <EntityType name="air defence" class="soft" value="8" maxSpeed="5" sensorRange="10000">
    <Match symbol="S***UCD, S*G*EWMA, S*G*EWA, ****10****1301" dis="1.1.*.28"/>
    <Weapon name="anti-air missiles"/>
  </EntityType>
  <EntityType name="reconnaissance" class="soft" value="3" maxSpeed="12" sensorRange="4000">
    <Match symbol="S***UCR, ****10****1213"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="armoured vehicle" class="light armour" value="6" maxSpeed="10" sensorRange="3000">
    <Match symbol="S***UCAW, S***UCIZ, S***UCII, S*G*EVA, ****10****121102" dis="1.1.*.2"
           type="ifv, apc, cfv, bradley, bmp, btr"/>
    <Weapon name="cannon"/>
    <Weapon name="missiles" rounds="4"/>
  </EntityType>
  <EntityType name="tank" class="heavy armour" value="10" maxSpeed="8" sensorRange="3500">
    <Match symbol="S***UCA, S*G*EVAT, ****10****1205" dis="1.1.*.1" type="tank, mbt"/>
    <Weapon name="main gun"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="support" class="soft" value="2" maxSpeed="8" sensorRange="1000">
    <Match symbol="S*G*U, S*G*EV, ****10" type="truck"/>
    <Weapon name="rifles" rounds="20"/>
  </EntityType>
  <EntityType name="helicopter" class="low air" value="8" maxSpeed="50" sensorRange="5000">
    <Match symbol="S***UCV, S*A*MH, ****10****1206"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="attack helicopter" class="low air" value="12" maxSpeed="60" sensorRange="6000">
    <Match symbol="S***UCVRA, S*A*MHA" dis="1.2.*.20, 1.2.*.25"/>
    <Weapon name="missiles"/>
    <Weapon name="cannon" rounds="20"/>
  </EntityType>
  <EntityType name="drone" class="low air" value="2" maxSpeed="30" sensorRange="6000">
    <Match symbol="S***UCVU, S*A*MFQ, S*A*MHQ" dis="1.2.*.50" type="uav, uas"/>
  </EntityType>
  <EntityType name="aircraft" class="fast air" value="20" maxSpeed="200" sensorRange="10000">
    <Match symbol="S*A, ****01"/>
  </EntityType>
  <EntityType name="strike aircraft" class="fast air" value="20" maxSpeed="200" sensorRange="10000">
    <Match symbol="S*A*MFA, S*A*MFF, S*A*MFB" dis="1.2.*.1, 1.2.*.2, 1.2.*.3"/>
    <Weapon name="missiles" rounds="4"/>
    <Weapon name="anti-air missiles" rounds="2"/>
  </EntityType>
  <!-- The model has no coastline, so a vessel stays where it is. -->
  <EntityType name="vessel" class="light armour" value="8" maxSpeed="0" sensorRange="8000">
    <Match symbol="S*S*C, ****30" dis="1.3"/>
    <Weapon name="cannon"/>
  </EntityType>
  <EntityType name="unarmed" class="soft" value="1" maxSpeed="0" sensorRange="500" default="true"/>
</WeaponsTable>
