from ._utils.errors import DasentError as DasentError
from ._utils.validation import Whole as Whole
from .labelling.labeller import Labeller as Labeller
from .methods.bert_alda import BertALDA as BertALDA
from .methods.bert_dann import BertDANN as BertDANN
from .methods.dann import DANN as DANN
from .methods.darl import DARL as DARL
from .methods.finetune import FineTune as FineTune
from .methods.msda import MSDA as MSDA
from .methods.self_train import SelfTrain as SelfTrain
from .methods.svm import SVM as SVM
from .methods.tuning import Tuned as Tuned
from .report.explain import leans_on as leans_on
from .report.explain import mistakes as mistakes
from .report.stats import compare as compare
from .study.study import Study as Study
from .text.arabic import clean as clean
from .text.tfidf import Tfidf as Tfidf

__version__: str
