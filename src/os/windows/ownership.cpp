#include "windows/ownership.hpp"

namespace nfr::os {
namespace {

// Empty if it cannot be known.
std::wstring sid_text(PSID sid) {
  wchar_t* text = nullptr;
  if (sid == nullptr || !ConvertSidToStringSidW(sid, &text)) return {};
  return std::unique_ptr<wchar_t, LocalDeleter>(text).get();
}

std::wstring this_user() {
  HANDLE opened = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened)) return {};
  const Handle token(opened);
  struct {
    TOKEN_USER user;
    BYTE sid[SECURITY_MAX_SID_SIZE];
  } answer{};
  DWORD size = 0;
  if (!GetTokenInformation(token.get(), TokenUser, &answer, sizeof answer, &size)) return {};
  return sid_text(answer.user.User.Sid);
}

}  // namespace

OwnerOnly::OwnerOnly(Admit admit) {
  const std::wstring user = this_user();
  // P: nothing is inherited from the directory.
  std::wstring text = L"O:" + user + L"D:P(A;OICI;FA;;;" + user + L")";
  if (admit == Admit::kAdministrators) text += L"(A;;FA;;;BA)";
  if (!user.empty() && ConvertStringSecurityDescriptorToSecurityDescriptorW(
                           text.c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr))
    descriptor_.reset(attributes_.lpSecurityDescriptor);
}

bool is_owned_by_this_user(const Handle& object) {
  alignas(SECURITY_DESCRIPTOR) BYTE descriptor[sizeof(SECURITY_DESCRIPTOR) + SECURITY_MAX_SID_SIZE];
  DWORD size = 0;
  PSID owner = nullptr;
  BOOL is_default = FALSE;
  if (!GetKernelObjectSecurity(object.get(), OWNER_SECURITY_INFORMATION, descriptor, sizeof descriptor,
                               &size) ||
      !GetSecurityDescriptorOwner(descriptor, &owner, &is_default))
    return false;
  const std::wstring user = this_user();
  return !user.empty() && sid_text(owner) == user;
}

bool is_administrator() {
  alignas(SID) BYTE group[SECURITY_MAX_SID_SIZE];
  DWORD size = sizeof group;
  BOOL is_member = FALSE;
  return CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, group, &size) &&
         CheckTokenMembership(nullptr, group, &is_member) && is_member;
}

}  // namespace nfr::os
