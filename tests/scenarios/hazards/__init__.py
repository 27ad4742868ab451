"""The registry of hazards. To add one, write its class and list it here."""

from tests.scenarios.hazards import columns, further_values, look_alikes, recording
from tests.scenarios.hazards.base import Hazard

# In the order in which they act within a stage. Those with a `chance` of 0 are had only by asking.
HAZARDS: tuple[type[Hazard], ...] = (
    look_alikes.Institutions,
    look_alikes.Flats,
    look_alikes.EstimatedBirthDates,
    look_alikes.Twins,
    look_alikes.NamesakeFathers,
    look_alikes.SharedContacts,
    look_alikes.SplitFamilies,
    look_alikes.Chains,
    columns.ChineseNames,
    further_values.MaidenNames,
    further_values.Nicknames,
    recording.Movers,
    recording.FrequentVisitors,
    recording.CarelessRecords,
    recording.HeapedBirthDates,
    recording.StandIns,
    recording.Newborns,
    recording.SeveralEmails,
    further_values.SecondPhones,
    further_values.PointsInOneCell,
    further_values.PointsInTwoColumns,
    recording.Unidentified,
    recording.ExactCopies,
    columns.Payload,
)
