"""What a design will cost and how precise it will be, before anyone is paid."""

from ciphe.planning.assumptions import Assumptions
from ciphe.planning.designs import ACADEMIC_FEE, Candidate, Plan, judged_sizes, plan

__all__ = ["ACADEMIC_FEE", "Assumptions", "Candidate", "Plan", "judged_sizes", "plan"]
