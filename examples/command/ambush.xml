<?xml version="1.0" encoding="UTF-8"?>
<!-- A plan for crossroads.xml. A Company holds the town, and the others lie up on its flanks: B Company
     in the wood and the tanks in the farms. They close in once A Company has lost a third. -->
<Orders>
  <Order unit="A Company" name="Seize the town" kind="move" x="0" y="0"/>
  <Order unit="B Company" kind="move" x="400" y="1400"/>
  <Order unit="B Company" name="Close in" when="losses 1/3 of A Company" kind="move" x="0" y="250"/>
  <Order unit="Tanks" kind="move" x="400" y="-1500"/>
  <Order unit="Tanks" name="Close in" when="losses 1/3 of A Company" kind="move" x="0" y="-250"/>
</Orders>
