from .model import Model as Model
from .model import load_model as load_model
from .settings import Settings as Settings
from .training import train as train
