"""Puts a head's evidence on the 1 to 10 scale."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from training.network import GRADES, ordinal


def calibrate(head: EmotionHead, evidence: Floats, levels: Floats) -> EmotionHead:
    """Fit a slope and thresholds per emotion, from evidence on lines unseen in training."""
    reached, known = ordinal(levels)
    slopes = np.zeros(levels.shape[1], dtype=np.float32)
    thresholds = np.zeros_like(head.thresholds)
    for emotion in range(levels.shape[1]):
        lines, grades = np.nonzero(known[:, :, emotion])
        inputs = np.column_stack([evidence[lines, emotion], -np.eye(GRADES)[grades]])
        model = LogisticRegression(C=1e4, fit_intercept=False, max_iter=1000)
        fitted = model.fit(inputs, reached[lines, grades, emotion]).coef_[0]
        slopes[emotion], thresholds[:, emotion] = fitted[0], fitted[1:]
    return replace(
        head, output=head.output * slopes, table=head.table * slopes, thresholds=thresholds
    )
