"""One predictor, one sampler and one estimator for weighted sums over a pool of items.

A sum is Σ weight × the item's mean score in a full run. A benchmark's score, a group's score and,
near its estimate, a horizon are such sums. The weights are an argument of every function that
needs them, so one sample serves any number of sums.

    prior.learn        earlier agents' scores and facts about the items -> Prior
    features, rare     what predictors add to a Prior, and where a rare outcome is likely
    sample.fit         Prior and the scores so far -> SampleFit
    sample.Outlook     the runs drawn and a fit -> what is known and expected of each item
    sampler            Outlook and weights -> the next item, at random or the most informative
    design_based       Outlook and weights -> an interval that holds whatever was predicted
    model_based        Outlook and weights -> the posterior's interval, calibrated by replay
"""
