import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.tree import DecisionTreeClassifier

import careo


def test_scores_are_those_of_cross_validate():
    X, y = load_wine(return_X_y=True)
    tree, cv = DecisionTreeClassifier(max_depth=2, random_state=1), ShuffleSplit(5, random_state=0)
    result = careo.compare({"tree": tree}, X, y, cv=cv, metrics="accuracy")
    expected = cross_validate(tree, X, y, cv=cv, return_train_score=True)
    np.testing.assert_allclose(result.scores()["tree"], expected["test_score"])
    np.testing.assert_allclose(result.scores(on="train")["tree"], expected["train_score"])
