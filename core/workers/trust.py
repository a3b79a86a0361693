"""Offers the consent to a repository's commands to whatever starts a worker or an agent."""

from oa_tui.core.confinement.trust import describe, grant, is_granted

__all__ = ["describe", "grant", "is_granted"]
