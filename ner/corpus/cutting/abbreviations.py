"""Words that tell whether a period ends a sentence, for a model whose training data does not."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Case counts, as "Mass." and "Miss." are also plain words. Run folder format 1 relies on this list,
ENGLISH = _words("""
    Mr Mrs Ms Messrs Dr Prof Rev Fr Sr Sra Jr St Mt Ft Ave Blvd Rd Gov Sen Rep Pres Gen Col Maj
    Capt Lt Sgt Adm Cmdr Inc Corp Co Cos Ltd Bros Dept Univ Ph.D Jan Feb Aug Sep Sept Oct Nov Dec
    Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan Ky La Mass Md Mich Minn Miss Mo Mont Neb Nev Okla
    Ore Pa Tenn Tex Va Vt Wash Wis Wyo Fig Vol vol vs v etc approx cf pp al
""")
# and on this one: words that are capitalised only at the start of a sentence.
ENGLISH_OPENERS = _words("""
    The This That These Those There It Its He His She Her They Their We Our You But And However
    In On At For If When While After As
""")

# No common word of any language, and so known in lower case, in capitals and capitalised.
_IN_ANY_CASE = _words("""
    mr mrs dr prof st mt jr sr sra srta dra gov capt sgt lt inc corp ltd ltda vs nr tel
    bzw vgl ggf evtl inkl usw sog hr str mio mrd dipl geb abs
    mme mlle mgr ste avda dña ud uds lic pág núm dott avv sig.ra dhr mevr drs blz
    ul np tzw godz inż hab tj tzv např mudr judr doç yrd
    ул пр просп пер пл обл гг вв тов проф акад св ст стр рис тыс млн млрд руб др вул
""")
_AS_WRITTEN = _words("""
    Ing Mag Av Sta Sto Gral Hon Sig Art ca im им
    डॉ डा प्रो पं स्व ए बी सी डी ई एफ एच जे के एल एम एन ओ पी क्यू आर एस टी यू वी एक्स वाई
    ডা ড মো এ এম এস டாக் திரு எம் எஸ் ஆர் என் கே ஜி பி
""")
ABBREVIATIONS = frozenset(
    ENGLISH | _AS_WRITTEN | {form for w in _IN_ANY_CASE for form in (w, w.upper(), w.capitalize())}
)
BEFORE_NUMBERS = _words("No no Nos NO art fig Abb Tab Kap")

OPENERS = ENGLISH_OPENERS | _words("""
    Then Der Die Das Er Sie Es Wir Ich Aber Doch Dann Il Elle Ils Nous Mais Pero Además Het Hij Zij
    Он Она Они Это Но Мы
""")

# German writes a period after an ordinal, and the noun that follows has a capital.
BEFORE_ORDINALS = _words("""
    am im vom zum zur beim der die das dem den des sein seine seinem seinen seiner seines
    ihr ihre ihrem ihren ihrer ihres
""")
AFTER_ORDINALS = _words("""
    Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jahrhundert Jahrhunderts FC
""")
