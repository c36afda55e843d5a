"""Build and measure the ready model zh, in about 30 minutes on one core."""

from recipes.figures import report_chinese
from recipes.stages import CHINESE_BERT, lower_confidence, ship_parser
from recipes.zh import build

parser, summary = lower_confidence(build(), 1.0), "The more accurate Chinese parser"
report_chinese(
    ship_parser(parser, "zh", summary, ["zh"], CHINESE_BERT, (0.085, 0.165, 0.7)), "test"
)
