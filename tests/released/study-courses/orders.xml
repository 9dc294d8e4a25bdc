<Orders><Order unit="First" kind="hold_fire"/></Orders>
