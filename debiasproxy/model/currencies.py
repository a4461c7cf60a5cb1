"""Turns a currency mark, as written, into an ISO 4217 code."""

import re
from collections.abc import Iterable

from debiasproxy.model.sites import host_of, site_of

# Each currency, and the countries that price in it. Countries whose domain is sold for its letters (.co, .io, .me,
# .tv) count only in a locale or below a second level, as in .com.co.
_COUNTRIES = """
    AED ae, ALL al, AMD am, ARS ar, AUD au, AZN az, BAM ba, BDT bd, BGN bg, BHD bh, BOB bo, BRL br, BYN by, CAD ca,
    CHF ch li, CLP cl, CNY cn, COP co, CRC cr, CZK cz, DKK dk, DOP do, DZD dz, EGP eg, ETB et, GBP uk gb, GEL ge,
    EUR at be cy de ee es eu fi fr gr hr ie it lt lu lv mc me mt nl pt si sk, GHS gh, GTQ gt, HKD hk, HUF hu, IDR id,
    ILS il, INR in, IQD iq, IRR ir, ISK is, JMD jm, JOD jo, JPY jp, KES ke, KGS kg, KHR kh, KRW kr, KWD kw, KZT kz,
    LBP lb, LKR lk, LYD ly, MAD ma, MDL md, MKD mk, MMK mm, MNT mn, MOP mo, MUR mu, MXN mx, MYR my, NGN ng, NOK no,
    NPR np, NZD nz, OMR om, PEN pe, PHP ph, PKR pk, PLN pl, PYG py, QAR qa, RON ro, RSD rs, RUB ru, SAR sa, SEK se,
    SGD sg, THB th, TND tn, TRY tr, TTD tt, TWD tw, TZS tz, UAH ua, UGX ug, USD us ec pr sv, UYU uy, UZS uz, VND vn,
    ZAR za
"""
_BY_COUNTRY = {country: code for code, *countries in map(str.split, _COUNTRIES.split(",")) for country in countries}
_SOLD_FOR_LETTERS = frozenset({"al", "am", "co", "do", "ly", "md", "me"})
_OTHER_CODES = """
    AFN AOA AWG BBD BIF BMD BND BSD BTN BWP BZD CDF CUP CVE DJF ERN FJD FKP GIP GMD GNF GYD HNL HRK HTG KMF KPW KYD
    LAK LRD LSL MGA MRU MVR MWK MZN NAD NIO PAB PGK RWF SBD SCR SDG SHP SLE SOS SRD SSP STN SYP SZL TJS TMT TOP VES
    VUV WST XAF XCD XCG XOF XPF YER ZMW ZWG
"""
CODES = frozenset([*_BY_COUNTRY.values(), *_OTHER_CODES.split()])
IN_THOUSANDTHS = frozenset({"BHD", "JOD", "KWD", "LYD", "OMR", "TND"})
WITH_DECIMAL_POINT = frozenset({"AUD", "CAD", "CNY", "GBP", "HKD", "INR", "MXN", "NZD", "SGD", "USD"})
"""Where these are at home, a dot never groups thousands."""
WITHOUT_CENTS = frozenset({"ARS", "CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "VND"})
"""Shops price in whole units of these, so a dot before three digits groups thousands."""

# Marks, then the currencies that they can stand for.
_MARKS = """
    € euro euros Euro Euros EURO eur Eur евро يورو 欧元 ユーロ = EUR; US$ U$S $US usd 美元 = USD; £ ￡ = GBP EGP;
    $ ＄ dollars = USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU DOP JMD TTD BRL; pesos = MXN ARS CLP COP PHP UYU;
    C$ CA$ CAN$ CDN$ Can$ $CA = CAD; A$ AU$ = AUD; NZ$ = NZD; S$ SG$ = SGD; HK$ = HKD; MX$ Mex$ = MXN; R$ = BRL;
    NT$ = TWD; AR$ = ARS; CL$ = CLP; COL$ = COP; RD$ = DOP; $U = UYU; MOP$ = MOP; E£ ج.م جنيه = EGP;
    ¥ ￥ = JPY CNY; 円 JP¥ yen = JPY; CN¥ RMB = CNY; 元 = CNY TWD HKD; ₩ ￦ 원 = KRW; ₹ = INR; ฿ บาท baht = THB;
    Rs Rs. ₨ rupees = INR PKR LKR NPR MUR; Rp Rp. = IDR; RM = MYR; ₱ Php = PHP; ₫ đ VNĐ = VND; ৳ Tk = BDT;
    kr kr. Kr Kr. = SEK NOK DKK ISK; Fr. SFr. = CHF; zł Zł zl = PLN; Kč = CZK; Ft = HUF; lei Lei LEI = RON MDL;
    лв лв. = BGN; ₽ = RUB; б.р. = BYN; руб руб. Руб Руб. рублей рубля р. = RUB BYN; ₴ грн грн. = UAH; ₸ тг тенге = KZT;
    дин. = RSD; ₺ TL = TRY; ₾ = GEL; ₼ = AZN; ֏ = AMD; ₪ ש"ח ש״ח NIS = ILS; ₦ = NGN; GH₵ = GHS; KSh Ksh = KES;
    R = ZAR; S/ S/. = PEN; ₡ = CRC; ₲ = PYG; ₮ = MNT; د.إ Dhs = AED; درهم = AED MAD; ر.س = SAR; ر.ق = QAR;
    ريال ﷼ = SAR QAR OMR IRR YER; د.ك KD = KWD; د.ب = BHD; ر.ع = OMR; د.أ = JOD; د.ت = TND; د.م = MAD; د.ج = DZD
"""
MARKS = {
    mark: tuple(codes.split())
    for marks, codes in (entry.split("=") for entry in _MARKS.split(";"))
    for mark in marks.split()
}
# Other users of these marks are rare enough to have to say so.
_USUAL = {"£": "GBP", "￡": "GBP", "lei": "RON", "руб": "RUB", "руб.": "RUB"}
_CODE = re.compile(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
_LOCALE = re.compile(r"([a-z]{2})(?:[-_]han[st])?[-_]([a-z]{2})")
_FIRST_SEGMENT = re.compile(r"//[^/]*/([a-z]{2}(?:[-_][a-z]{2})?)(?:/|$)")
_ONE_COUNTRY_LANGUAGES = {"ja": "jp", "sv": "se", "da": "dk", "nb": "no", "no": "no", "is": "is", "hi": "in"}
_ALSO_LANGUAGES = frozenset({"ar", "be", "et", "sv", "uk", "my"})


def codes_for(mark: str | None) -> tuple[str, ...]:
    """Every currency that a mark can stand for."""
    if mark and mark in MARKS:
        return MARKS[mark]
    mark = "".join((mark or "").split())
    if codes := MARKS.get(mark) or MARKS.get(mark.rstrip(".")):
        return codes
    return tuple(code for code in _CODE.findall(mark.upper()) if code in CODES)[:1]


def resolve_currency(
    mark: str | None, url: str = "", stated: Iterable[str] = (), locale: str | None = None
) -> str | None:
    """The currency of an amount, or None if the evidence leaves it open.

    A shared mark (`$`, `kr`) is settled by the first of these that fits it: the codes `stated` on the page, the country
    in the URL, the page's `locale`. With no mark at all, only a stated code counts.
    """
    possible = codes_for(mark)
    if len(possible) == 1:
        return possible[0]
    codes = (code.strip().upper() for code in stated)
    if not mark:
        return next((code for code in codes if code in CODES), None)
    countries = url_countries(url)
    # Templates everywhere say en-US, so a locale does not speak for a shop that is known to be elsewhere.
    evidence = [*codes, *map(_BY_COUNTRY.get, countries or [_locale_country(locale or "")])]
    return next((code for code in evidence if code in possible), _USUAL.get(mark))


def url_countries(url: str) -> list[str]:
    """The countries that an address names: in its suffix, its first subdomain or its first folder."""
    site = site_of(host_of(url))
    names = [] if site.suffix in _SOLD_FOR_LETTERS or site.platform else [site.suffix.rpartition(".")[2]]
    segment = _FIRST_SEGMENT.search(url[:300].lower())
    for part in (*site.subdomains[:1], *(segment.groups() if segment else ())):
        if part not in _ALSO_LANGUAGES and part not in _SOLD_FOR_LETTERS:
            names.append(_locale_country(part) or part)
    return [name for name in names if name in _BY_COUNTRY]


def _locale_country(locale: str) -> str:
    locale = locale.strip().lower()
    found = _LOCALE.fullmatch(locale)
    return found[2] if found else _ONE_COUNTRY_LANGUAGES.get(locale, "")
