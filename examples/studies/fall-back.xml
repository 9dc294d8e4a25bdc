<?xml version="1.0" encoding="UTF-8"?>
<!-- A course of action for ../scenarios/outpost.xml: the patrol falls back on the outpost. -->
<Orders>
  <Order unit="Patrol" kind="move" x="0" y="0"/>
</Orders>
