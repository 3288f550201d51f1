"""What a design will cost and how precise it will be, before anyone is paid."""

from ciphe.planning.assumptions import Assumptions
from ciphe.planning.designs import Candidate, Plan, paced, plan, plan_study

__all__ = ["Assumptions", "Candidate", "Plan", "paced", "plan", "plan_study"]
