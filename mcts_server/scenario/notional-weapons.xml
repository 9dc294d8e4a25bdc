<?xml version="1.0" encoding="UTF-8"?>
<!-- Every figure here is invented, and describes no real system.
     Metres and seconds. A "round" is one burst, salvo or missile.
     A type describes one element: a squad, a crew, a vehicle or an aircraft.
     In a symbol of digits, set 10 is land units, 15 land equipment, 01 air and 30 sea. -->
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
  <WeaponType name="mortars" minRange="100" maxRange="5000" period="40" rounds="30" lethalRadius="50"
              indirect="true">
    <Kill target="troops" near="0.15" far="0.08"/>
    <Kill target="soft" near="0.12" far="0.06"/>
    <Kill target="light armour" near="0.03" far="0.01"/>
  </WeaponType>
  <WeaponType name="howitzers" minRange="500" maxRange="20000" period="60" rounds="30" lethalRadius="100"
              indirect="true">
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
    <Match symbol="S***UCI, S***UC, S*F, S*G*EWR, S*G*EWZ, S*G*EXF"/>
    <Match symbol="****10****1211, ****10****1201, ****10****1209, ****10****1214, ****10****1215"/>
    <Match symbol="****10****1217, ****10****1218, ****10****1220, ****15****1101, ****15****1102"/>
    <Match symbol="****15****1103, ****15****1104, ****27****1102"/>
    <Match dis="3.1"/>
    <Match type="infantry, rifleman, soldier"/>
    <Weapon name="rifles"/>
    <Weapon name="rockets"/>
  </EntityType>
  <EntityType name="mechanised infantry" class="light armour" value="6" maxSpeed="10" sensorRange="3000">
    <Match symbol="S***UCIZ, S***UCII, S***UCECT, S***UCSGA, S***UCSM"/>
    <Match symbol="****10****121102, ****10****121105, ****10****1210, ****10****140701"/>
    <Match symbol="****10****141701"/>
    <Match type="mechanized infantry, armoured infantry, armored infantry"/>
    <Weapon name="cannon"/>
    <Weapon name="missiles" rounds="4"/>
  </EntityType>
  <EntityType name="anti-armour" class="troops" value="4" maxSpeed="1.5" sensorRange="3500">
    <Match symbol="S***UCAA, S*G*EWMT, S*G*EWT, S*G*EWG"/>
    <Match symbol="****10****1204, ****15****1106, ****15****1108, ****15****1112, ****15****1117"/>
    <Match type="atgm, anti-tank, antitank"/>
    <Weapon name="missiles"/>
    <Weapon name="rifles"/>
  </EntityType>
  <EntityType name="mortar" class="troops" value="4" maxSpeed="1" sensorRange="1500">
    <Match symbol="S***UCFM, S*G*EWO, ****10****1308, ****15****1114"/>
    <Match dis="1.1.*.10"/>
    <Match type="mortar"/>
    <Weapon name="mortars"/>
  </EntityType>
  <EntityType name="artillery" class="soft" value="8" maxSpeed="5" sensorRange="1500">
    <Match symbol="S***UCF, S***UCM, S*G*EWH, S*G*EWS, S*G*EWX, S*G*EWM"/>
    <Match symbol="****10****1303, ****10****130000, ****10****1307, ****15****1109"/>
    <Match symbol="****15****1110, ****15****1113, ****15****1115, ****15****1116"/>
    <Match dis="1.1.*.4, 1.1.*.5"/>
    <Match type="howitzer"/>
    <Weapon name="howitzers"/>
  </EntityType>
  <EntityType name="air defence" class="soft" value="8" maxSpeed="5" sensorRange="10000">
    <Match symbol="S***UCD, S*G*EWMA, S*G*EWA"/>
    <Match symbol="****10****1301, ****10****1422, ****15****1105, ****15****1111"/>
    <Match dis="1.1.*.28"/>
    <Weapon name="anti-air missiles"/>
  </EntityType>
  <EntityType name="reconnaissance" class="soft" value="3" maxSpeed="12" sensorRange="4000">
    <Match symbol="S***UCR, ****10****1213"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="observer" class="troops" value="3" maxSpeed="1.5" sensorRange="5000">
    <Match symbol="S***UCFT, S***UCDT"/>
    <Match symbol="****10****1212, ****10****1216, ****10****1302, ****10****130302"/>
    <Match symbol="****10****1304, ****10****1305, ****10****1303**50, ****10****1303**62"/>
    <Match symbol="****10****1303**67"/>
    <Weapon name="rifles" rounds="20"/>
  </EntityType>
  <EntityType name="armoured vehicle" class="light armour" value="6" maxSpeed="10" sensorRange="3000">
    <Match symbol="S***UCAW, S***UCAAA, S***UCRVA, S***UCRRL, S*G*EVA"/>
    <Match symbol="****10****120401, ****10****120501, ****10****121103, ****10****1205****51"/>
    <Match symbol="****15****1201"/>
    <Match dis="1.1.*.2"/>
    <Match type="ifv, apc, cfv, bradley, bmp, btr"/>
    <Weapon name="cannon"/>
    <Weapon name="missiles" rounds="4"/>
  </EntityType>
  <EntityType name="tank" class="heavy armour" value="10" maxSpeed="8" sensorRange="3500">
    <Match symbol="S***UCA, S*G*EVAT, S*G*EWD, ****10****1205, ****15****1202, ****15****1107"/>
    <Match dis="1.1.*.1"/>
    <Match type="tank, mbt"/>
    <Weapon name="main gun"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="support" class="soft" value="2" maxSpeed="8" sensorRange="1000">
    <Match symbol="S*G*U, S***UCEN, S***UCATR, S***UCATWR, S***UCAWR, S***UCAWWR, S*F*B, S*F*GP"/>
    <Match symbol="S*G*EVU, S*G*EVE, S*G*EVS, S*G*EVAS, S*G*EVAAR, S*G*EVAT*R"/>
    <Match symbol="****10, ****10****1205****38, ****15****120106, ****15****120108"/>
    <Match symbol="****15****120109, ****15****1203, ****15****13, ****15****14, ****15****19"/>
    <Match type="truck, tanker, transporter, recovery"/>
    <Weapon name="rifles" rounds="20"/>
  </EntityType>
  <EntityType name="helicopter" class="low air" value="8" maxSpeed="50" sensorRange="5000"
              altitude="100">
    <Match symbol="S***UCV, S***UCRVO, S***UCSA, S*A*MH, S*F*A"/>
    <Match symbol="****10****1206, ****10****1207, ****01****1102, ****15****25"/>
    <Match dis="1.2.*.21, 1.2.*.22, 1.2.*.23, 1.2.*.24"/>
    <Weapon name="machine gun"/>
  </EntityType>
  <EntityType name="attack helicopter" class="low air" value="12" maxSpeed="60" sensorRange="6000"
              altitude="100">
    <Match symbol="S***UCVRA, S*A*MHA, S*F*AHA"/>
    <Match symbol="****10****1206**03, ****10****1206****54, ****01****1102**01"/>
    <Match dis="1.2.*.20, 1.2.*.25"/>
    <Weapon name="missiles"/>
    <Weapon name="cannon" rounds="20"/>
  </EntityType>
  <EntityType name="drone" class="low air" value="2" maxSpeed="30" sensorRange="6000"
              altitude="500">
    <Match symbol="S***UCVU, S*A*MFQ, S*A*MHQ, ****10****1219, ****01****1103, ****01****1104"/>
    <Match dis="1.2.*.50"/>
    <Match type="uav, uas"/>
  </EntityType>
  <EntityType name="armed drone" class="low air" value="6" maxSpeed="40" sensorRange="6000"
              altitude="500">
    <Match symbol="S*A*MFQA, S*A*MFQB, S*A*MFQF"/>
    <Match symbol="****10****1219**03, ****01****1103**01, ****01****1103**02, ****01****1103**04"/>
    <Weapon name="missiles" rounds="2"/>
  </EntityType>
  <EntityType name="aircraft" class="fast air" value="20" maxSpeed="200" sensorRange="10000"
              altitude="1500">
    <Match symbol="S*A, S***UCVF, S*F*AF, ****01, ****10****1208"/>
  </EntityType>
  <EntityType name="strike aircraft" class="fast air" value="20" maxSpeed="200" sensorRange="10000"
              altitude="1500">
    <Match symbol="S*A*MFA, S*A*MFF, S*A*MFB, S***UCVFA, S*F*AFA"/>
    <Match symbol="****10****1208**03, ****01****110102, ****01****110103, ****01****110104"/>
    <Match symbol="****01****110105, ****01****110130"/>
    <Match dis="1.2.*.1, 1.2.*.2, 1.2.*.3"/>
    <Weapon name="missiles" rounds="4"/>
    <Weapon name="anti-air missiles" rounds="2"/>
  </EntityType>
  <!-- The model has no coastline, so a vessel stays where it is. -->
  <EntityType name="vessel" class="light armour" value="8" maxSpeed="0" sensorRange="8000">
    <Match symbol="S*S*C, S*S*G, ****30****12"/>
    <Match dis="1.3"/>
    <Weapon name="cannon"/>
  </EntityType>
  <EntityType name="sensor" class="soft" value="2" maxSpeed="0" sensorRange="8000">
    <Match symbol="S*G*ES, ****15****22, ****30****1211"/>
  </EntityType>
  <!-- Civil, medical and survey units and vehicles. -->
  <EntityType name="noncombatant" class="soft" value="1" maxSpeed="8" sensorRange="500"
              noncombatant="true">
    <Match symbol="S***USM, S***USS8, S***USAR, S***UULC, S***UCFS, S***UCFO, S***UUMMO, S*F*GC"/>
    <Match symbol="S*G*EVUA, S*G*EVC"/>
    <Match symbol="****10****1102, ****10****1103, ****10****1306, ****10****1309"/>
    <Match symbol="****10****1303**32, ****10****1303**65, ****10****1410, ****10****1613"/>
    <Match symbol="****10****1614, ****10****1631, ****10****1644, ****10****19, ****10****20"/>
    <Match symbol="****10**********42, ****10**********43, ****10**********44, ****10**********45"/>
    <Match symbol="****11"/>
    <Match symbol="****15****120104, ****15****120107, ****15****1402, ****15****1403"/>
    <Match symbol="****15****1404, ****15****16, ****15****17, ****15****23, ****15**********09"/>
    <Match symbol="****15**********20"/>
    <Match type="ambulance, medical, medic, civilian"/>
  </EntityType>
  <EntityType name="noncombatant aircraft" class="low air" value="1" maxSpeed="50" sensorRange="500"
              altitude="100" noncombatant="true">
    <Match symbol="S*A*C, S*A*MFO, S*A*MFQO, S*A*MHO, S***UCVRUE, S***UCVS"/>
    <Match symbol="****01****12, ****01****110101, ****01**********14, ****01**********34"/>
    <Match symbol="****10**********75, ****15****201501"/>
    <Match type="medevac"/>
  </EntityType>
  <EntityType name="noncombatant vessel" class="soft" value="1" maxSpeed="0" sensorRange="500"
              noncombatant="true">
    <Match symbol="S*S*N, S*S*X, ****30****13, ****30****14"/>
  </EntityType>
  <EntityType name="unarmed" class="soft" value="1" maxSpeed="0" sensorRange="500" default="true"/>

  <Echelon name="team" elements="1"/>
  <Echelon name="squad" elements="1"/>
  <Echelon name="section" elements="2"/>
  <Echelon name="platoon" elements="3"/>
  <Echelon name="company" elements="9"/>
  <Echelon name="battalion" elements="27"/>
  <Echelon name="regiment" elements="81"/>
  <Echelon name="brigade" elements="81"/>
  <Echelon name="division" elements="243"/>
  <Echelon name="corps" elements="729"/>
  <Echelon name="army" elements="2187"/>
  <Echelon name="army group" elements="6561"/>
  <Echelon name="region" elements="19683"/>
</WeaponsTable>
