"""What a column's name suggests that it holds."""

import enum
import functools
import re

_PERSON = (
    "patient|pat|pt|subject|subj|participant|person|individual|respondent|customer|cust|client|member|employee|user"
    "|applicant|borrower|student|child|mother|donor"
)
_STAFF = "doctor|physician|surgeon|nurse|clinician|gp|agent|officer|advis[eo]r|manager|teacher"
_RECORD = "account|case|record|loan|order|serial|row|study|sample|visit|household|family"
_KEY = "id|no|nr|num|number|key|code|index|ref"


class Hint(enum.Enum):
    """Each holds the pattern of its names. The first that matches counts."""

    PERSON_KEY = (
        rf"(.* )?({_PERSON}|{_STAFF}) ?({_KEY})|(id|no|nr) ({_PERSON})|id|[ps]id|u?subjid|(.* )?(uid|uuid|guid|mrn|ssn)"
        r"|(social security|nhs|passport|(national )?insurance|medical record) (no|number)"
    )
    PERSON_NAME = rf"(({_PERSON}|{_STAFF}|first|last|full|given|family|sur|fore|vor|nach) ?)?names?"
    CONTACT = r"(.* )?((tele|cell ?)?phone|mobile|tel|fax|e ?mail|address|street)( (no|nr|number|address|line)?\d?)?"
    PERSON = rf"{_PERSON}|{_STAFF}|case|record|row|serial"  # alone, these may as well name a kind or an amount
    RECORD_KEY = rf"({_RECORD}) ?({_KEY})|unnamed \d+|index|no|nr|"
    OTHER_KEY = r".* id|id .*"
    DATE = r"(.* )?(?<!to )(date|datum|datetime|timestamp|dob)( .*)?"
    CLASSIFICATION = r"(.* )?(zip|post(al)? ?code|icd ?\d*|diagnosis|dx|drg|atc|product|sku|branch|site|store)( .*)?"
    NONE = ".*"


_EVENT = (
    r"(f|fu)?stat(us)?|events?|deaths?|dead|died|deceased|mortality|alive|survived|vital|cens|censor(ed|ing)?|relapsed?"
    r"|recurrence|progression|failure|os|pfs|dfs|rfs"
)
_UNIT = "time|days|months|years"
_FOLLOW_UP = rf"fu ?time|follow ?up|fu|surv(ival)? ?({_UNIT})|lenfol|tte|({_UNIT}) (to|until) (event|death)"
# Not the prothrombin time, the time since diagnosis, or the hours of work.
_TIME = rf"(?!pro|diag|over|full|part|wait|bed)[a-z]{{0,4}}time|duration|days?|weeks?|months|years|yrs|{_FOLLOW_UP}"
_BESIDE_TIME = rf"{_EVENT}|surv(ival)?|overall|observ(ed|ation)|obs|last|contact|to|of|in|until|at risk|length|\d"
FOLLOW_UP_TIME = re.compile(rf"(({_TIME}|{_BESIDE_TIME}) )*({_FOLLOW_UP})( ({_TIME}|{_BESIDE_TIME}))*")
ANY_TIME = re.compile(rf"(({_TIME}|{_BESIDE_TIME}) )*({_TIME})( ({_TIME}|{_BESIDE_TIME}))*")
EVENT = re.compile(rf"(.* )?({_EVENT})\d*( .*)?")
_ANY_HINT = re.compile("|".join(f"(?P<{hint.name}>{hint.value})" for hint in Hint))


@functools.lru_cache(maxsize=2**17)
def hint_of(name: str) -> Hint:
    found = _ANY_HINT.fullmatch(words_of(name))
    return Hint[found.lastgroup] if found and found.lastgroup else Hint.NONE


@functools.lru_cache(maxsize=2**17)
def words_of(name: str) -> str:
    """`PatientID` and `patient_id` as `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
