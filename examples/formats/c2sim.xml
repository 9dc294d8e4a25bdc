<?xml version="1.0" encoding="UTF-8"?>
<MessageBody xmlns="http://www.sisostds.org/schemas/C2SIM/1.1">
  <C2SIMInitializationBody>
    <ObjectDefinitions>
      <AbstractObject><ForceSide>
        <Name>Blue</Name><UUID>5d1c0000-0000-4000-8000-000000000001</UUID>
        <ForceSideRelation>
          <HostilityStatusCode>HO</HostilityStatusCode><OtherSide>5d1c0000-0000-4000-8000-000000000002</OtherSide>
        </ForceSideRelation>
      </ForceSide></AbstractObject>
      <AbstractObject><ForceSide>
        <Name>Red</Name><UUID>5d1c0000-0000-4000-8000-000000000002</UUID>
        <ForceSideRelation>
          <HostilityStatusCode>HO</HostilityStatusCode><OtherSide>5d1c0000-0000-4000-8000-000000000001</OtherSide>
        </ForceSideRelation>
      </ForceSide></AbstractObject>
      <Entity><ActorEntity><CollectiveEntity><MilitaryOrganization><Unit>
        <EntityDescriptor><Side>5d1c0000-0000-4000-8000-000000000001</Side></EntityDescriptor>
        <CurrentState><PhysicalState><Location><GeodeticCoordinate>
          <Latitude>52.1000</Latitude><Longitude>9.5000</Longitude>
        </GeodeticCoordinate></Location></PhysicalState></CurrentState>
        <APP6CSymbol><APP6C-SIDC>SFGPUCI----E---</APP6C-SIDC></APP6CSymbol>
        <Name>A Company</Name><UUID>5d1c0000-0000-4000-8000-000000000011</UUID>
      </Unit></MilitaryOrganization></CollectiveEntity></ActorEntity></Entity>
      <Entity><ActorEntity><Platform><Vehicle>
        <EntityDescriptor><Superior>5d1c0000-0000-4000-8000-000000000011</Superior></EntityDescriptor>
        <CurrentState><PhysicalState><Location><GeodeticCoordinate>
          <Latitude>52.0970</Latitude><Longitude>9.4980</Longitude>
        </GeodeticCoordinate></Location></PhysicalState></CurrentState>
        <APP6CSymbol><APP6C-SIDC>SFGPE----------</APP6C-SIDC></APP6CSymbol>
        <SISOEntityType>
          <DISCategory>1</DISCategory><DISCountry>0</DISCountry><DISDomain>1</DISDomain><DISKind>1</DISKind>
        </SISOEntityType>
        <Name>Tank 1</Name><UUID>5d1c0000-0000-4000-8000-000000000012</UUID>
      </Vehicle></Platform></ActorEntity></Entity>
      <Entity><ActorEntity><CollectiveEntity><MilitaryOrganization><Unit>
        <EntityDescriptor><Side>5d1c0000-0000-4000-8000-000000000002</Side></EntityDescriptor>
        <CurrentState><PhysicalState><Location><GeodeticCoordinate>
          <Latitude>52.1040</Latitude><Longitude>9.5050</Longitude>
        </GeodeticCoordinate></Location></PhysicalState></CurrentState>
        <APP6CSymbol><APP6C-SIDC>SHGPUCI----E---</APP6C-SIDC></APP6CSymbol>
        <Name>1 Company</Name><UUID>5d1c0000-0000-4000-8000-000000000020</UUID>
      </Unit></MilitaryOrganization></CollectiveEntity></ActorEntity></Entity>
    </ObjectDefinitions>
    <ScenarioSetting><DateTime><IsoDateTime>2025-01-15T09:30:00Z</IsoDateTime></DateTime></ScenarioSetting>
  </C2SIMInitializationBody>
</MessageBody>
