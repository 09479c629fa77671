"""The words of a model: wordings, actions' codes, and the table that matches one to the other."""

from ardy_train.text.codes import Embed, embed_all, new_code, noisy_codes
from ardy_train.text.table import Entry, Table, add_actions, build_table

__all__ = ["Embed", "Entry", "Table", "add_actions", "build_table", "embed_all", "new_code", "noisy_codes"]
