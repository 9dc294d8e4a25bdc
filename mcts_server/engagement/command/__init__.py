"""What a commander is offered, when he is asked, and the policies that stand in for him."""
