from .compare.courses import compare_courses as compare_courses
from .compare.search import compare as compare
from .episodes.play import play as play
from .explain.explanation import explain as explain
from .reports.page import COLOURS as COLOURS
from .reports.page import Page as Page
from .reports.spreadsheets import write_csv as write_csv
from .study.run import run_study as run_study
