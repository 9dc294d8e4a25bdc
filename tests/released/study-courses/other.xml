<DAFSScenario stopTime="120"><PlatformType name="Inf" value="1"/><SensorType name="Eyes" maxRange="900"/>
<MunitionType munition="rifle" maxRange="500" period="10" load="100"/>
<LinearKillProbability munitionType="rifle" platformType="Inf" minRangePK="0.3" maxRangePK="0.3"/>
<Mover name="Second" type="Inf" affiliation="Blue" xLoc="0" yLoc="0" maxSpeed="0" strength="4"><Sensor type="Eyes"/><Munition type="rifle"/></Mover>
<Mover name="Enemy" type="Inf" affiliation="Red" xLoc="0" yLoc="300" maxSpeed="0" strength="2"><Sensor type="Eyes"/><Munition type="rifle"/></Mover>
</DAFSScenario>
