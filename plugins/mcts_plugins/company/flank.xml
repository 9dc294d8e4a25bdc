<?xml version="1.0" encoding="UTF-8"?>
<!-- Another course of action for company.xml: everybody goes round through the wood, and the
     tanks, which keep wide of the missiles, stop at its far edge. -->
<Orders>
  <Order unit="1 Platoon" kind="move" x="-60" y="90"><Via x="-1850" y="450"/><Via x="-700" y="70"/></Order>
  <Order unit="2 Platoon" kind="move" x="-20" y="-20"><Via x="-1850" y="340"/><Via x="-700" y="-40"/></Order>
  <Order unit="3 Platoon" kind="move" x="20" y="-130"><Via x="-1850" y="230"/><Via x="-700" y="-150"/></Order>
  <Order unit="Tank Troop" kind="move" x="-700" y="-50">
    <Via x="-3000" y="1500"/><Via x="-2800" y="200"/><Via x="-1850" y="200"/>
  </Order>
</Orders>
