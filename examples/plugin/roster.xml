<?xml version="1.0" encoding="UTF-8"?>
<Roster>
  <Piece callsign="Anvil" team="Blue" kind="tank" east="0" north="0"/>
  <Piece callsign="Briar" team="Blue" kind="infantry" east="200" north="100"/>
  <Piece callsign="Cobra" team="Red" kind="armoured vehicle" east="300" north="1400"/>
  <Piece callsign="Dagger" team="Red" kind="infantry" east="350" north="550"/>
</Roster>
