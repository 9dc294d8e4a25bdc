from .gymnasium import Gymnasium as Gymnasium
from .gymnasium import gymnasium_simulator as gymnasium_simulator
from .lent import LentGymnasium as LentGymnasium
from .lent import PettingZoo as PettingZoo
from .open_spiel import OpenSpiel as OpenSpiel
from .open_spiel import open_spiel_simulator as open_spiel_simulator
