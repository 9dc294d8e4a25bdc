<?xml version="1.0" encoding="UTF-8"?>
<!-- A plan for crossroads.xml. Both companies drive for the town. The tanks wait behind it, and are
     committed on the first loss in A Company. -->
<Orders>
  <Order unit="A Company" name="Seize the town" kind="move" x="200" y="0"/>
  <Order unit="B Company" name="Seize the town" kind="move" x="0" y="250"/>
  <Order unit="Tanks" kind="move" x="-1000" y="0"/>
  <Order unit="Tanks" name="Commit the tanks" when="losses 1/9 of A Company" kind="move" x="0" y="-200"/>
</Orders>
