"""Build and measure the ready model en, in about 30 minutes on one core."""

from recipes.en import build
from recipes.figures import report_english
from recipes.stages import ROBERTA, ship_parser

summary = "The more accurate English parser"
report_english(ship_parser(build(), "en", summary, ["en"], ROBERTA, (0.12, 0.25, 0.5)), "test")
