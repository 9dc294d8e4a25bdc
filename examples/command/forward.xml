<?xml version="1.0" encoding="UTF-8"?>
<!-- A plan for crossroads.xml. The tanks meet Red on the highway, and fall back on the town once they
     have lost a quarter. A Company holds the town, and B Company joins it when they are back. -->
<Orders>
  <Order unit="Tanks" name="Guard" kind="move" x="1200" y="0"/>
  <Order unit="Tanks" name="Fall back" when="losses 1/4 of Tanks" kind="move" x="0" y="-200"/>
  <Order unit="A Company" name="Seize the town" kind="move" x="200" y="0"/>
  <Order unit="B Company" kind="move" x="-800" y="300"/>
  <Order unit="B Company" name="Reinforce" after="Fall back" kind="move" x="0" y="250"/>
</Orders>
