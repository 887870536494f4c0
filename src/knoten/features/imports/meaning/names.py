"""What the name of a column of numbers says about it."""

from __future__ import annotations

import functools
import re
from typing import Literal

from knoten.model.numbers import Goal

Kind = Literal["bookkeeping", "parameter", "derived", "objective", "score", "cost", "other"]
"""`derived` is worked out from a result, as a difference is. A `score` is known to be better one
way. An `objective` says only that it is what counts. A `cost` is time, memory or size."""

_LOWER = (
    r"loss|err|errors?|r?mse|rmsle|nrmse|mae|s?mape|nll|logloss|xent|bpb|bpc|ppl|perplexity|wer"
    r"|cer|fid|lpips|brier|ece|crps|aic|bic|latency|regret|failures|violations|warnings"
    r"|cross entropy"
)
_HIGHER = (
    r"accuracy|acc|auc|auroc|auprc|aucpr|f1|precision|avg prec|recall|map|map50|ndcg|mrr|bleu"
    r"|meteor|rouge[12l]?|m?iou|dice|psnr|ssim|r2|rewards?|rew|returns?|sharpe|sortino|throughput"
    r"|likelihood|mcc|kappa|spearman|pearson|elo|coverage|speedup|fps|qps|top[15]|exact match"
    r"|(?:win|pass|success) ?rate"
)
_COUNTER = (
    r"(?:run|iter|iteration|round|step|epoch|trial|exp|experiment|attempt|cycle|gen|generation"
    r"|row|version|loop|try)(?: (?:n|no|nr|num|number|idx|index|id))?"
    r"|i|no|nr|num|number|idx|index|seq|unnamed \d+|"
)
_BOOKKEEPING = (
    r"(?:.+ )?(?:id|uuid|pid|timestamp|date|datetime|global step|exit code|return ?code)"
    r"|(?:pr|mr|pull ?request|issue)(?: (?:number|no))?|(?:start|end|unix|epoch) time"
    r"|ts|year|confidence|commit|parent|(?:best|current|last) (?:epoch|step|iter|iteration)"
)
_PARAMETER = (
    r"(?:.+ )?(?:lr|learning ?rate|batch ?size|bs|weight decay|wd|dropout(?: rate| p)?|momentum"
    r"|seed|depth|width|layers|heads|dim|hidden(?: size| units)?|epochs|warmup(?: steps| ratio)?"
    r"|estimators|temperature|alpha|beta[12]?|gamma|lambda|eps|epsilon|patience|threshold|coef"
    r"|coeff|weight|scale|decay|clip|smoothing|kernel size|seq len|rank|workers|folds?|l1 ratio)"
    r"|batch|k|c|n|top [kp]|max (?:steps|iter|len|length|tokens)|(?:params?|config|hp) .{2,}"
)
_DERIVED = (
    r"(?:.+ )?(?:delta|diff|change|improvement|gain|std|stdev|stddev|stderr|sd|se|sem|var|ci"
    r"|so far|prev|previous|baseline|vs)(?: .+)?|best|.*(?:return|reward) (?:min|max)"
)
_OBJECTIVE = r"(?:.+ )?(?:score|objective|fitness|metric)|value|result|target"
_DURATION = r"time|runtime|duration|elapsed|wall|wallclock|seconds|secs?|minutes|mins|hours"
_COST = (
    rf"(?:.+ )?(?:{_DURATION}|memory|mem|vram|ram|rss|gpu|params|parameters|steps|tokens|flops"
    r"|cost|usd)(?: .+)?"
)


@functools.lru_cache(maxsize=1024)
def words_of(name: str) -> str:
    """A name as lower-case words: `val/TopError` gives `val top error`."""
    apart = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", apart.casefold()))


def is_counter(name: str) -> bool:
    return bool(re.fullmatch(_COUNTER, words_of(name)))


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+|unnamed \d+", words_of(name)))


def kind_of(name: str) -> Kind:
    words = words_of(name)
    if is_counter(name) or re.fullmatch(_BOOKKEEPING, words):
        return "bookkeeping"
    if re.fullmatch(_PARAMETER, words) and not re.fullmatch(r"params (?:count|total|m.*)", words):
        return "parameter"
    if re.fullmatch(_DERIVED, words):
        return "derived"
    if natural_goal(name):
        return "score"
    if re.fullmatch(_OBJECTIVE, words):
        return "objective"
    return "cost" if re.fullmatch(_COST, words) else "other"


def natural_goal(name: str) -> Goal | None:
    """The goal of a name that leaves no doubt. Its last such word decides, as in `top1_error`."""
    words = words_of(name)
    found = re.findall(rf"\b(?:({_LOWER})|({_HIGHER}))\b", words)
    if not found or re.search(r"\b(?:reduction|drop|decrease|saved|fixed|free)\b", words):
        return None
    is_lower = bool(found[-1][0])
    is_negated = bool(re.search(r"\b(?:neg|negative|minus)\b", words))
    return "min" if is_lower != is_negated else "max"


def is_timing(name: str) -> bool:
    """Whether it is a time too short for anything but a benchmark, such as `time_ms`."""
    return bool(re.fullmatch(r"(?:.+ )?(?:run)?time [mnuµμ]s", words_of(name)))


def likely_goal(name: str) -> Goal:
    """The goal to offer in a question. Optimisers minimise their `value` unless told otherwise."""
    is_small_good = re.search(r"\b(?:values?|[mnµμu]?s|[kmg]b|bytes|size)\b", words_of(name))
    return natural_goal(name) or ("min" if is_small_good or kind_of(name) == "cost" else "max")


def distance_from_validation(name: str) -> int:
    """Low for a result by which runs are chosen, as on validation data. Training comes last."""
    words = set(words_of(name).split())
    if words & {
        "return",
        "returns",
        "reward",
        "rewards",
        "rew",
    }:  # a loss tells little then
        return -2 if "eval" in words else -1
    if words & {"train", "training"}:
        return 3
    if words & {"val", "valid", "validation", "eval", "dev", "cv", "holdout"}:
        return 0
    return 1 if "test" in words else 2
