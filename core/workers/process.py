"""Offers the running of a command against a deadline to whatever starts a worker or an agent."""

from oa_tui.core.confinement.process import run

__all__ = ["run"]
