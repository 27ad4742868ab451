"""Match probabilities where a record can have only one partner."""
